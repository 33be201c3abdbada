// A global variable whose constructor starts a thread, and whose destructor joins it.
#include <atomic>
#include <contend/subject.hpp>
#include <mutex>
#include <thread>

struct Server {
  std::atomic<int> request{0};  // It serves a positive one, and ends at a negative one.
  std::jthread thread{[this] {
    for (; request.wait(0), request > 0; request.notify_all()) request = 0;
  }};

  void send(int value) {
    request = value;
    request.notify_all();
  }
  ~Server() { send(-1); }
} server;

struct Caller {
  std::mutex mutex;

  void operation(contend::Client& /*me*/) {
    const std::lock_guard guard(mutex);
    server.send(1);
    server.request.wait(1);
  }
};
CONTEND_SUBJECT(Caller, "caller");
