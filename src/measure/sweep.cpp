#include "measure/sweep.hpp"

#include "runs/checkpoint.hpp"
#include "runs/ledger.hpp"

namespace contend {
namespace {

bool has_runs_to_make(const Plan& plan, const Execution& execution) {
  const Result outline = outline_of(plan);
  Ledger ledger(outline);
  if (const std::optional<Result> saved = read_resumable(outline, execution)) ledger.add_all(*saved);
  return !ledger.gaps(execution.shard, execution.shards).empty();
}

}  // namespace

Result run_sweep(Sweep& sweep, const Plan& plan, Execution execution) {
  execution.jobs = sweep.jobs();
  execution.quiet = sweep.reports_progress();
  check_execution(plan, execution);
  if (has_runs_to_make(plan, execution)) sweep.prepare();
  Result result = execute(plan, sweep, execution);
  sweep.conclude(result, execution);
  return result;
}

}  // namespace contend
