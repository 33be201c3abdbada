// Interrupts a user's code that runs on without calling its machine, such as a loop that touches no shared
// data. It calls this thread's crash handler, as a crash would.
#pragma once

#include <atomic>
#include <csignal>
#include <ctime>
#include <functional>

#include "support/duration.hpp"

namespace contend {

// What to tell the user of a task that a watchdog has interrupted.
inline constexpr const char* kRunsOn =
    "a task runs on without touching shared data; if it waits for a plain variable, the compiler has moved "
    "the read out of the loop";

// It belongs to the thread that made it. It counts only the ticks of its timer that the thread has been
// running to take, so a busy or suspended host does not make it fire.
class Watchdog {
 public:
  static constexpr Duration kTick = 100ms;

  using Time = std::chrono::steady_clock::time_point;

  // A signal handler calls `progress`, whose value changes whenever the code calls the machine. After the
  // deadline, half a second is too long. Each tick cuts short a sleep of this thread.
  explicit Watchdog(std::function<std::uint64_t()> progress, Time deadline = Time::max(),
                    Duration tick = kTick);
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
  static bool has_seen_hang() { return any_has_fired.load(std::memory_order_relaxed); }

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

  static void on_tick(int signal, siginfo_t* info, void* context);

  static inline std::atomic<bool> any_has_fired{false};

  const std::function<std::uint64_t()> progress_;
  std::uint64_t last_progress_ = 0;
  const Time deadline_;
  const Duration tick_;
  timer_t timer_{};
  std::atomic<Duration> patience_{};  // zero while nothing is watched
  std::atomic<Duration> silence_{};
  std::atomic<bool> has_fired_{false};
};

}  // namespace contend
