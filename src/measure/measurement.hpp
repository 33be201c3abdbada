// One run of a subject on a machine: warming up, the measured window, stopping, and the audit.
#pragma once

#include <functional>
#include <optional>

#include "engine/common/trial.hpp"
#include "measure/steadiness.hpp"
#include "result/result.hpp"

namespace contend {

struct RunTiming {
  int clients = 1;
  std::optional<Duration> warmup;  // empty: until every client has had a few turns
  // If empty, the run lasts until the throughput is steady, or until it has cost a multiple of `max_effort`.
  std::optional<Duration> duration;
  Duration stall_timeout = 10s;
  std::optional<Duration> progress_every;  // pgbench-style lines on standard error

  // The accesses that have been simulated so far. It is empty on the native machine.
  std::function<std::uint64_t()> effort;
  std::uint64_t max_effort = 0;
  Duration first_step{};  // see Subject::first_step
  Pace pace;

  // Called at the two ends of the measured window.
  std::function<void()> on_start;
  std::function<void()> on_end;

  // These are for slow setup and teardown. `before_start` is called just before `on_start`, and `before_end`
  // as the last thing in the window, while the clients still run.
  std::function<void(const Trial&)> before_start;
  std::function<void(const Trial&)> before_end;
};

// A stall, a broken invariant or a failed audit gives a run with no throughput, and the reason. The machine's
// event counts become the run's counters. The machine has halted when this returns or throws.
Run measure(Machine& machine, Trial& trial, const RunTiming& timing);

}  // namespace contend
