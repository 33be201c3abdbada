// Wraps rw.c, which is named in --cxxflags.
#include <contend/subject.hpp>

#include "rw.h"

struct Test {
  rw_t* lock = rw_new();
  long total = 0;

  void operation(contend::Client& me) {
    if (me.index() == 0) {
      rw_wrlock(lock);
      ++total;
      rw_wrunlock(lock);
    } else {
      rw_rdlock(lock);
      contend::expect(total >= 0, "the total is negative");
      rw_rdunlock(lock);
    }
  }
};
CONTEND_SUBJECT(Test, "rw");
