#include "measure/experiment_sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/host.hpp"
#include "measure/matching.hpp"
#include "measure/sensitivity.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/printing.hpp"
#include "support/user_file.hpp"

namespace contend {

std::vector<std::string> affinity_names() { return {"none", "compact", "scatter"}; }

Plan ExperimentSweep::draft() {
  options_.affinity = static_cast<Affinity>(choose_name("affinity", request_.affinity, affinity_names()));
  Plan plan = draft_plan(request_.columns, options_);
  if (!options_.profile || options_.affinity != Affinity::none) plan.provenance.affinity = request_.affinity;
  if (!options_.profile && (request_.exact || request_.match)) {
    throw InputError(fmt::format("{} needs a simulated machine; add --machine NAME",
                                 request_.exact ? "--exact" : "--match"));
  }
  plan.provenance.exact = options_.exact = request_.exact;
  if (request_.match) match_work(parse_match(*request_.match), plan, options_);
  if (request_.progress_every) {
    // By default, there is one run, which is long enough to print a few progress lines.
    options_.progress_every = request_.progress_every;
    plan.duration = 3 * *request_.progress_every;
    plan.repeats = 1;
  }
  return plan;
}

void ExperimentSweep::complete(Plan& plan, const Execution& execution) {
  plan_ = &plan;
  choose_counters(plan);
  finish_plan(plan, options_);
  if (request_.sensitivity) check_sensitivity(execution);
  runner_ = std::make_unique<EngineRunner>(plan, options_);
}

// Native runs would disturb each other, and the progress lines of several runs would mingle.
int ExperimentSweep::jobs() const {
  if (!options_.profile || reports_progress()) return 1;
  return std::min(request_.jobs.value_or(usable_cpus()), runner_->max_jobs());
}

void ExperimentSweep::conclude(Result& result, const Execution& execution) {
  if (!request_.sensitivity || result.sensitivity) return;
  result.sensitivity = measure_sensitivity(*plan_, options_, result, jobs());
  if (execution.out) write_atomically(*execution.out, to_json_text(result));
}

void ExperimentSweep::choose_counters(Plan& plan) {
  if (!request_.counters) return;
  if (options_.profile) {
    if (!request_.counters->empty())
      throw InputError("a simulated machine has a fixed set of counters; write --counters without a list");
    options_.counters.emplace();
    return;
  }
  const std::string missing =
      explain_missing_counters(options_.counters.emplace(resolve_counters(*request_.counters)));
  if (missing.empty()) return;
  print_warnings({missing});
  plan.provenance.counters_missing = missing;
}

void ExperimentSweep::check_sensitivity(const Execution& execution) const {
  if (!options_.profile) throw InputError("--sensitivity needs a simulated machine; add --machine NAME");
  if (execution.shards > 1) throw InputError("--sensitivity needs the whole sweep; leave out --shard");
  if (plan_->columns.size() < 2)
    throw InputError("--sensitivity examines the ratios between columns; give at least two --variants");
  check_sensitivity_size(*plan_, options_);
}

}  // namespace contend
