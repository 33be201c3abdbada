#include <sched.h>
#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <contend/subject.hpp>
#include <vector>
using contend::expect;
static thread_local long fast_count __attribute__((tls_model("initial-exec")));
static thread_local long usual_count;
struct InitialExec {
  void operation(contend::Client& me) {
    ++fast_count;
    me.work(std::chrono::nanoseconds(20));
  }
};
struct Usual {
  void operation(contend::Client& me) {
    ++usual_count;
    me.work(std::chrono::nanoseconds(20));
  }
};
CONTEND_SUBJECT(Usual, "usual");
CONTEND_SUBJECT(InitialExec, "initial-exec");
struct KeepsErrno {
  std::atomic<int> n{0};
  void operation(contend::Client&) {
    const int saved = errno;
    n.fetch_add(1, std::memory_order_relaxed);
    sched_yield();
    errno = saved;
  }
};
CONTEND_SUBJECT(KeepsErrno, "keeps-errno");
