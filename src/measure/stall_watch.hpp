// Lets a machine run in slices, and ends a run that has failed or makes no progress.
#pragma once

#include <optional>

#include "engine/common/trial.hpp"
#include "machine/control.hpp"
#include "machine/watchdog.hpp"

namespace contend {

class StallWatch {
 public:
  // A task that never calls a simulated machine stops its clock, so only a watchdog can end it.
  StallWatch(Machine& machine, const Trial& trial, Duration stall_timeout, Watchdog* watchdog = nullptr)
      : machine_(machine), trial_(trial), stall_timeout_(stall_timeout), watchdog_(watchdog) {}

  // Returns whether any task is left. Throws Interrupted after Ctrl-C, and a Finding for a failure, a
  // deadlock or a stall. On a simulated machine a livelock burns the host's time and not virtual time, so a
  // caller may also pass what the simulation has cost so far.
  bool run_for(Duration slice, std::uint64_t effort = 0);

  // Throws a Finding that also says what the clients wait for.
  [[noreturn]] void abandon(const std::string& why);

 private:
  Machine& machine_;
  const Trial& trial_;
  Duration stall_timeout_;
  Watchdog* watchdog_;
  std::uint64_t round_trips_ = 0;
  std::optional<Duration> progress_at_;
  std::uint64_t effort_at_progress_ = 0;
};

}  // namespace contend
