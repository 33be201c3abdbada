// How long the checker lets a schedule run on without calling it, and what such a hang counts as.
#pragma once

#include "checker/replay.hpp"
#include "machine/watchdog.hpp"

namespace contend::checking {

class ScheduleWatchdog : public Watchdog {
 public:
  // What a run that was interrupted counts as; see CaseExecutor::work.
  static constexpr std::uint64_t kWorkOfHang = 5000000;

  // `progress` changes whenever the code calls the checker.
  explicit ScheduleWatchdog(const std::uint64_t& progress, Deadline deadline = Deadline::max())
      : Watchdog([&progress] { return progress; }, deadline) {}

  // The patience for a schedule. It is short once there has been a hang, since that is then run again.
  static Duration usual_patience() { return has_seen_hang() ? 2 * kTick : 2s; }

  static Outcome hang() { return {Verdict::livelock, kRunsOn}; }
};

}  // namespace contend::checking
