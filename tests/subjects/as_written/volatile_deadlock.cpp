// A ticket lock in one word, in the style of older C: waiters poll it through a volatile pointer.
// C++ calls that poll a race, but no schedule can deadlock, since the holder never waits.
#include <contend/subject.hpp>

struct Test {
  union {
    unsigned both = 0;
    unsigned short half[2];  // serving, issued
  };
  long total = 0;
  void operation(contend::Client&) {
    const unsigned seen = __sync_fetch_and_add(&both, 1U << 16);
    for (unsigned serving = seen & 0xFFFF; serving != seen >> 16;)
      serving = *static_cast<volatile unsigned*>(&both) & 0xFFFF;
    ++total;
    __sync_fetch_and_add(&half[0], 1);
  }
};
CONTEND_SUBJECT(Test, "ticket");
