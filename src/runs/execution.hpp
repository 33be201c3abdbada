// Carrying out a plan: the order of runs, parallel jobs, progress, saving, resuming and shards.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "runs/plan.hpp"

namespace contend {

struct PlannedRun {
  const Column& column;
  int clients;
  int repeat;
  std::uint64_t seed;  // from the plan's seed, the client count and the repeat: the same for every column
};

class Runner {
 public:
  virtual ~Runner() = default;

  // A run that fails returns the reason instead of a throughput. With several jobs, several threads call this
  // at once.
  virtual Run run(const PlannedRun& planned) = 0;

  // A runner whose repeats share a costly start makes a point's runs together. It always gets them from the
  // first repeat on, even if some are saved or in another shard, so that each has the same outcome.
  virtual bool shares_repeats() const { return false; }
  virtual std::vector<Run> run_repeats(std::span<const PlannedRun> repeats) { return {run(repeats.front())}; }
};

struct Execution {
  int jobs = 1;
  std::optional<std::string> out;  // saved as runs finish
  bool force = false;
  bool resume = false;
  int shard = 1;
  int shards = 1;
  bool quiet = false;          // no progress
  std::string progress_label;  // what the progress lines start with, if a command runs several plans

  // If it is set, each row is shown with the progress, as the line that this makes of a result of that row.
  std::function<std::string(const Result&)> describe_row{};

  // If it is set, it may give the result a note once the runs have ended, also after Ctrl-C.
  std::function<std::optional<std::string>()> closing_note{};
};

// Refuses an `out` that cannot be written or resumed. Call it before any costly preparation.
void check_execution(const Plan& plan, const Execution& execution);

// Runs repeat after repeat; within one, the columns of each client count run back to back in shuffled order.
// The result does not depend on `jobs`. Failed runs are reported on standard error and enter no estimate.
Result execute(const Plan& plan, Runner& runner, const Execution& execution);

bool has_failed_runs(const Result& result);

}  // namespace contend
