// Subjects with threads of their own. The name of a mistake starts with "broken".
#include <atomic>
#include <condition_variable>
#include <contend/subject.hpp>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

using contend::Client;
using contend::expect;

// The constructor starts two workers, and the destructor joins them.
template <bool wakes_all, bool drains>
struct Pool {
  std::mutex mutex;
  std::condition_variable changed;
  int queued = 0, submitted = 0, done = 0;
  bool closing = false;
  std::vector<std::thread> workers;

  Pool() {
    for (int i = 0; i < 2; ++i) workers.emplace_back([this] { work(); });
  }
  ~Pool() {
    {
      const std::lock_guard guard(mutex);
      closing = true;
    }
    wakes_all ? changed.notify_all() : changed.notify_one();
    for (std::thread& worker : workers) worker.join();
    expect(done == submitted, "a job was dropped");
  }
  void work() {
    for (std::unique_lock guard(mutex);; --queued, ++done) {
      changed.wait(guard, [&] { return closing || queued > 0; });
      if (closing && (queued == 0 || !drains)) return;
    }
  }
  void operation(Client&) {
    const std::lock_guard guard(mutex);
    ++queued;
    ++submitted;
    changed.notify_one();
  }
};
using SoundPool = Pool<true, true>;
using WakesOne = Pool<false, true>;
using DropsJobs = Pool<true, false>;
CONTEND_SUBJECT(SoundPool, "pool");
CONTEND_SUBJECT(WakesOne, "broken-shutdown");
CONTEND_SUBJECT(DropsJobs, "broken-drain");

// The first operation starts a server, for which each operation then waits by polling.
template <std::memory_order answering>
struct Server {
  std::mutex clients;
  std::atomic<int> asked{0}, answered{0};
  int answer = 0;
  std::thread server;

  ~Server() {
    asked = -1;
    if (server.joinable()) server.join();
  }
  void serve() {
    for (int question = 0; (question = asked.load()) >= 0;) {
      if (question == answered.load(std::memory_order_relaxed)) continue;
      answer = 2 * question;
      answered.store(question, answering);
    }
  }
  void operation(Client&) {
    const std::lock_guard guard(clients);
    if (!server.joinable()) server = std::thread([this] { serve(); });
    const int question = ++asked;
    while (answered.load() != question) std::this_thread::yield();
    expect(answer == 2 * question, "the answer is wrong");
  }
};
CONTEND_SUBJECT(Server<std::memory_order_release>, "server");
CONTEND_SUBJECT(Server<std::memory_order_relaxed>, "broken-server");

struct Daemon {
  static inline std::atomic<long> ticks{0};

  Daemon() {
    std::thread([] {
      for (;; ++ticks) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }).detach();
  }
  void operation(Client&) {
    for (const long seen = ticks; ticks == seen;) std::this_thread::yield();
  }
};
CONTEND_SUBJECT(Daemon, "daemon");

// A long plot starts many more threads than can be alive at once.
struct ThreadEach {
  void operation(Client& me) {
    int value = me.index();
    expect(std::async(std::launch::async, [&] { return ++value; }).get() == value, "the result is wrong");
  }
};
CONTEND_SUBJECT(ThreadEach, "async");
