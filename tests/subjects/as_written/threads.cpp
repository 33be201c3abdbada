// Subjects with threads of their own. Each one whose name starts with "broken" must fail.
#include <atomic>
#include <condition_variable>
#include <contend/subject.hpp>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

using contend::Client;
using contend::expect;
using namespace std::chrono_literals;

template <bool wakes_all>
class Pool {
 public:
  Pool() {
    for (int i = 0; i < 2; ++i) workers_.emplace_back([this] { work(); });
  }
  ~Pool() {
    {
      const std::lock_guard guard(mutex_);
      is_closing_ = true;
    }
    wakes_all ? changed_.notify_all() : changed_.notify_one();
    for (std::thread& worker : workers_) worker.join();
  }

  void operation(Client& me) {
    std::packaged_task<int()> job([index = me.index()] { return index; });
    std::future<int> result = job.get_future();
    {
      const std::lock_guard guard(mutex_);
      jobs_.push_back(std::move(job));
    }
    changed_.notify_one();
    expect(result.get() == me.index(), "a job has another's result");
  }

 private:
  void work() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      changed_.wait(lock, [this] { return is_closing_ || !jobs_.empty(); });
      if (jobs_.empty()) return;
      std::packaged_task<int()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<int()>> jobs_;
  bool is_closing_ = false;
  std::vector<std::thread> workers_;
};
CONTEND_SUBJECT(Pool<true>, "pool");
CONTEND_SUBJECT(Pool<false>, "broken-shutdown");

// The thread starts before the member that it reads has been initialized.
struct EarlyStart {
  std::jthread reader{[this] { expect(limit == 8, "the limit is not yet set"); }};
  int limit = 8;

  void operation(Client& /*me*/) {}
};
CONTEND_SUBJECT(EarlyStart, "broken-start");

// Every thread has fresh thread_local variables, whose destructors have run when it is joined.
struct Locals {
  struct Local {
    int* destroyed = nullptr;
    ~Local() { ++*destroyed; }
  };

  void operation(Client& me) {
    int destroyed = 0;
    std::thread([&] {
      thread_local Local local;
      expect(std::exchange(local.destroyed, &destroyed) == nullptr, "a variable is another thread's");
      me.work(100ns);
    }).join();
    expect(destroyed == 1, "a destructor has not run");
  }
};
CONTEND_SUBJECT(Locals, "locals");

// A thread that never ends does not keep a run from ending.
struct Daemon {
  std::shared_ptr<std::atomic<long>> ticks = std::make_shared<std::atomic<long>>();

  Daemon() {
    std::thread([ticks = ticks] {
      for (;; std::this_thread::sleep_for(10s)) ++*ticks;
    }).detach();
  }
  void operation(Client& /*me*/) { ++*ticks; }
};
CONTEND_SUBJECT(Daemon, "daemon");
