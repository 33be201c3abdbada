// The lines that end in "never" cannot run. Those of the other subject are not this one's concern.
#include <atomic>
#include <contend/subject.hpp>
#include <string>

struct Wraps {
  std::atomic<long> count{0};
  std::atomic<long> rounds{0};

  [[gnu::noinline]] void wrap() { ++rounds; }  // never

  void operation(contend::Client& me) {
    const std::string name(static_cast<std::size_t>(me.index()), 'x');
    if (++count == 1000000) {
      count = 0;  // never
      wrap();     // never
    } else if (me.index() == 1) {
      count += static_cast<long>(name.size());
    }
  }
};
CONTEND_SUBJECT(Wraps, "wraps");

struct Other {
  std::atomic<long> count{0};
  [[gnu::noinline]] void add() { ++count; }
  void operation(contend::Client& /*me*/) { add(); }
};
CONTEND_SUBJECT(Other, "other");
