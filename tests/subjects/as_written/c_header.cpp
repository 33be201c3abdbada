// Includes a header that is valid only as C, and uses its macros, types, variables and inline functions.
#include <contend/subject.hpp>
#include <memory>

using namespace std;

#define STEP 3
#include "c_header.h"

struct Test {
  ticket_t* lock = ticket_new();
  long totals[kStep] = {};

  ~Test() { ticket_free(lock); }

  void operation(contend::Client& /*me*/) {
    ticket_wait(lock, ticket_draw(lock));
    contend::expect(depth == 1 && atomic_load(&lock->next) > 0, "the C code has other variables");
    totals[0] += kStep;
    ticket_leave(lock);
  }
  bool audit() const { return totals[0] == STEP * entries && exits == entries; }
};
CONTEND_SUBJECT(Test, "c-header");
