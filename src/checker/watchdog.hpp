// Interrupts a user's code that runs on without calling the checker, such as a loop that touches no shared
// data. It calls this thread's crash handler, as a crash would.
#pragma once

#include <atomic>
#include <ctime>

#include "checker/replay.hpp"

namespace contend::checking {

// A thread can have one at a time. It counts the ticks of a timer that the thread has been running to take,
// so a busy or suspended host does not make it fire.
class Watchdog {
 public:
  static constexpr Duration kTick = 100ms;

  // `progress` changes whenever the code calls the checker. After the deadline, half a second is too long.
  Watchdog(const std::uint64_t& progress, Deadline deadline);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // Calls `code`, and interrupts it if it makes no progress for this long.
  template <class Code>
  auto watch(Duration patience, Code code) {
    const Watch watch(*this, patience);
    return code();
  }

  bool has_fired() const { return has_fired_; }

 private:
  struct Watch {
    Watch(Watchdog& watchdog, Duration patience) : owner(watchdog) {
      owner.silence_.store({}, std::memory_order_relaxed);
      owner.has_fired_.store(false, std::memory_order_relaxed);
      owner.patience_.store(patience, std::memory_order_release);
    }
    ~Watch() { owner.patience_.store({}, std::memory_order_release); }

    Watchdog& owner;
  };

  static void on_tick(int signal);

  const volatile std::uint64_t& progress_;
  std::uint64_t last_progress_ = 0;
  const Deadline deadline_;
  timer_t timer_{};
  std::atomic<Duration> patience_{};  // zero while nothing is watched
  std::atomic<Duration> silence_{};
  std::atomic<bool> has_fired_{false};
};

}  // namespace contend::checking
