#include "measure/sweep.hpp"

#include "host/other_work.hpp"
#include "instrument/guard.hpp"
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

Result execute_watching_host(const Plan& plan, Runner& runner, Execution execution) {
  if (plan.origin != "simulated") execution.closing_note = [others = OtherWork()] { return others.remark(); };
  return execute(plan, runner, execution);
}

Result run_sweep(Sweep& sweep, const Plan& plan, Execution execution) {
  execution.jobs = sweep.jobs();
  execution.quiet = sweep.reports_progress();
  if (execution.out && !execution.out->empty()) execution.out = instrument::anchored(*execution.out);
  check_execution(plan, execution);
  const bool has_runs = has_runs_to_make(plan, execution);
  if (has_runs) sweep.prepare();
  Result result = has_runs ? execute_watching_host(plan, sweep, execution) : execute(plan, sweep, execution);
  sweep.conclude(result, execution);
  return result;
}

}  // namespace contend
