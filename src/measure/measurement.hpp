// One run of a subject on a machine: warming up, the measured window, stopping, and the audit.
#pragma once

#include <functional>
#include <optional>

#include "engine/common/trial.hpp"
#include "measure/steadiness.hpp"
#include "result/result.hpp"

namespace contend {

class Watchdog;

// What a simulated run of no stated duration may cost the host. Effort is counted in simulated accesses, so
// that it is the same on every host.
struct Budget {
  std::uint64_t warm_up;
  std::uint64_t least;      // A window goes on until it has cost this, even if its throughput is known.
  std::uint64_t steady;     // A steady window ends here, even if its throughput is not yet known closely.
  std::uint64_t unsettled;  // One that is not steady ends here.
};

struct SimulationCost {
  std::function<std::uint64_t()> effort;  // so far
  Budget budget;
  std::uint64_t start = 0;  // what it costs to build the trial and to audit it
};

struct RunTiming {
  int clients = 1;
  std::optional<Duration> warmup;  // empty: until every client has had a few turns
  // A native run must have one. A simulated run without one lasts until its throughput is steady and known
  // closely, or until it has spent its budget.
  std::optional<Duration> duration;
  int repeats = 1;  // how many may share this start, if there is no duration; at most Batches::kMinCount
  Duration stall_timeout = 10s;
  std::optional<Duration> progress_every;  // pgbench-style lines on standard error

  std::optional<SimulationCost> simulation;  // empty on the native machine
  Watchdog* watchdog = nullptr;              // see StallWatch
  Duration first_step{};                     // see Subject::first_step
  Pace pace;
  bool trial_keeps_window = false;  // It has statistics of its own, so a window can be given up only whole.

  // Called at the two ends of the measured window.
  std::function<void()> on_start;
  std::function<void()> on_end;

  // These are for slow setup and teardown. `before_start` is called just before `on_start`, and `before_end`
  // as the last thing in the window, while the clients still run.
  std::function<void(const Trial&)> before_start;
  std::function<void(const Trial&)> before_end;
};

// Gives one run if another start would be cheap. Otherwise it gives a run for each of the repeats, which are
// the consecutive parts of one window.
//
// A stall, a broken invariant or a failed audit gives one run with no throughput, and the reason. The
// machine's event counts become the counters. The machine has halted when this returns or throws.
std::vector<Run> measure(Machine& machine, Trial& trial, const RunTiming& timing);

}  // namespace contend
