#include "commands/engine_options.hpp"

#include <algorithm>

#include "host/host.hpp"

namespace contend::cli {

// In the order of native::Affinity.
const std::vector<std::string> kAffinities{"none", "compact", "scatter"};

std::vector<Option> EngineOptions::options() {
  return {
      {"EXPERIMENT", "", "The experiment to run; `contend list experiments` names them", &experiment_,
       listed_in("experiments")},
      {"--variants", "A,B", "The columns to compare: variants, releases, or AXIS=VARIANT+AXIS=VARIANT",
       comma_list(&variants_)},
      with_option(&with_),
      {"--machine", "MACHINE", "native (default), or a machine to simulate: a built-in name or a JSON file",
       &machine_, listed_in("machines")},
      {"--affinity", "POLICY", "How native clients are pinned to CPUs: none (default), compact or scatter",
       one_of(&affinity_, "affinity", kAffinities)},
      jobs_option(&jobs_),
  };
}

Plan EngineOptions::draft(const std::optional<std::string>& workload,
                          const std::vector<std::string>& assignments, RunOptions& run,
                          const std::vector<std::string>& default_variants) const {
  run.affinity = static_cast<native::Affinity>(choose_name("affinity", affinity_, kAffinities));
  Plan plan = draft_plan(
      {experiment_, machine_, variants_.empty() ? default_variants : variants_, with_, workload, assignments},
      run);
  if (!run.profile) {
    plan.provenance.affinity = affinity_;
  } else if (run.affinity != native::Affinity::none) {
    throw InputError("--affinity applies only to the native machine; leave it out when you simulate");
  }
  return plan;
}

int EngineOptions::jobs(const RunOptions& run, const EngineRunner& runner) const {
  return run.profile && !run.progress_every ? std::min(jobs_.value_or(usable_cpus()), runner.most_jobs()) : 1;
}

}  // namespace contend::cli
