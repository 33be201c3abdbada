// Interrupts a user's code that runs on without calling the checker, such as a loop that touches no shared
// data. It calls this thread's crash handler, as a crash would.
#pragma once

#include <atomic>
#include <csignal>
#include <ctime>

#include "checker/replay.hpp"

namespace contend::checking {

// It belongs to the thread that made it. It counts only the ticks of its timer that the thread has been
// running to take, so a busy or suspended host does not make it fire.
class Watchdog {
 public:
  static constexpr Duration kTick = 100ms;

  // What a run that was interrupted counts as; see CaseExecutor::work.
  static constexpr std::uint64_t kWorkOfHang = 5000000;

  // `progress` changes whenever the code calls the checker. After the deadline, half a second is too long.
  explicit Watchdog(const std::uint64_t& progress, Deadline deadline = Deadline::max());
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // Calls `code`, and interrupts it if it makes no progress for this long.
  template <class Code>
  auto watch(Duration patience, Code code) {
    const Watch watch(*this, patience);
    return code();
  }

  // The patience for a schedule. It is short once there has been a hang, since that is then run again.
  static Duration usual_patience() { return has_seen_hang() ? 2 * kTick : 2s; }

  bool has_fired() const { return has_fired_; }
  static bool has_seen_hang() { return any_has_fired.load(std::memory_order_relaxed); }
  static Outcome hang();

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

  const volatile std::uint64_t& progress_;
  std::uint64_t last_progress_ = 0;
  const Deadline deadline_;
  timer_t timer_{};
  std::atomic<Duration> patience_{};  // zero while nothing is watched
  std::atomic<Duration> silence_{};
  std::atomic<bool> has_fired_{false};
};

}  // namespace contend::checking
