// One run of a subject on a machine: warming up, the measured window, stopping, and the audit.
#pragma once

#include <functional>
#include <optional>

#include "engine/common/trial.hpp"
#include "measure/steadiness.hpp"
#include "result/result.hpp"

namespace contend {

// What a simulation costs the host, counted in simulated accesses so that it is the same on every host.
struct SimulationCost {
  std::function<std::uint64_t()> effort;  // so far
  std::uint64_t max_effort = 0;           // the unit of the budgets of a run that has no stated duration
};

struct RunTiming {
  int clients = 1;
  std::optional<Duration> warmup;  // empty: until every client has had a few turns
  // A native run must have one. A simulated run without one lasts until its throughput is steady, or until it
  // has cost a multiple of `max_effort`.
  std::optional<Duration> duration;
  Duration stall_timeout = 10s;
  std::optional<Duration> progress_every;  // pgbench-style lines on standard error

  std::optional<SimulationCost> simulation;  // empty on the native machine
  Duration first_step{};                     // see Subject::first_step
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
