#include "commands/engine_options.hpp"

#include <algorithm>

#include "host/host.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::cli {

std::vector<Option> EngineOptions::options() {
  return {
      {"EXPERIMENT", "", "retag, clock, freelist, wal, snapshot, lwlock, pin or release", &experiment_},
      {"--variants", "A,B",
       "The columns: variants, releases, or combinations such as clock=atomic+retag=one-lock", &variants_},
      {"--with", "AXIS=VARIANT", "Fix another axis. May be repeated", &with_},
      {"--machine", "M", "native (default), a built-in profile, or a profile's JSON file", &machine_},
      {"--affinity", "A", "Pin native clients to CPUs: none (default), compact or scatter", &affinity_},
      {"--jobs", "N", "Simulated runs at once (default: every CPU). The result does not depend on it",
       &jobs_},
  };
}

Plan EngineOptions::draft(const std::optional<std::string>& workload,
                          const std::vector<std::string>& assignments, RunOptions& run,
                          const std::vector<std::string>& default_variants) const {
  parse_jobs(jobs_);
  run.affinity =
      static_cast<native::Affinity>(choose_name("affinity", affinity_, {"none", "compact", "scatter"}));
  Plan plan = draft_plan({experiment_, machine_, variants_ ? split(*variants_, ',') : default_variants, with_,
                          workload, assignments},
                         run);
  if (!run.profile) {
    plan.identity["affinity"] = affinity_;
  } else if (run.affinity != native::Affinity::none) {
    throw InputError("--affinity is for the native machine; a simulated one has a scheduler of its own");
  }
  return plan;
}

int EngineOptions::jobs(const RunOptions& run, const EngineRunner& runner) const {
  return run.profile && !run.progress_every ? std::min(parse_jobs(jobs_), runner.most_jobs()) : 1;
}

int parse_jobs(const std::optional<std::string>& jobs) {
  return jobs ? static_cast<int>(parse_integer("--jobs", *jobs, 1, 1024)) : usable_cpus();
}

}  // namespace contend::cli
