// Code that never calls the checker again, and code that never calls it at all.
#include <atomic>
#include <contend/subject.hpp>

[[noreturn]] void loop() {
  for (;;) asm volatile("");
}

struct WhenTwoMeet {
  std::atomic<int> inside{0};

  void operation(contend::Client&) {
    if (inside++ > 0) loop();
    --inside;
  }
};
CONTEND_SUBJECT(WhenTwoMeet, "operation");

struct InConstructor : WhenTwoMeet {
  InConstructor() {
    while (inside == 0) {
    }
  }
};
CONTEND_SUBJECT(InConstructor, "constructor");

struct InAudit {
  std::atomic<int> count{0};

  void operation(contend::Client&) { ++count; }
  void audit() const { loop(); }
};
CONTEND_SUBJECT(InAudit, "audit");

struct Unseen {
  void operation(contend::Client& me) { me.work(std::chrono::microseconds(1)); }
};
CONTEND_SUBJECT(Unseen, "unseen");
