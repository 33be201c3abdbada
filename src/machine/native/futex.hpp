#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <ctime>
#include <optional>

#include "support/duration.hpp"

namespace contend::native {

// Sleeps while `word` holds `expected`, and may return early.
inline void futex_wait(std::atomic<int>& word, int expected, std::optional<Duration> limit = {}) {
  const timespec timeout{limit.value_or(0s) / 1s, (limit.value_or(0s) % 1s).count()};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, limit ? &timeout : nullptr);
}

inline void futex_wake(std::atomic<int>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

// A counting semaphore on which only its owner waits. Neither side enters the kernel unless the owner sleeps.
class Semaphore {
 public:
  void wait() {
    if (count_.fetch_sub(1) > 0) return;
    while (count_.load() < 0) futex_wait(count_, -1);
  }

  void post() {
    if (count_.fetch_add(1) < 0) futex_wake(count_);
  }

 private:
  std::atomic<int> count_{0};  // -1: the owner is asleep
};

// Opens once, for everyone.
class Gate {
 public:
  void open() {
    open_ = 1;
    futex_wake(open_);
  }

  bool is_open() const { return open_ != 0; }

  void wait() {
    while (!is_open()) futex_wait(open_, 0);
  }

  // Returns whether it is open.
  bool wait_for(Duration limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    for (; !is_open() && limit > 0s; limit = deadline - std::chrono::steady_clock::now())
      futex_wait(open_, 0, limit);
    return is_open();
  }

 private:
  std::atomic<int> open_{0};
};

}  // namespace contend::native
