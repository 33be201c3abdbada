#include "cli/engine_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/host.hpp"
#include "measure/matching.hpp"
#include "support/errors.hpp"

namespace contend::cli {
namespace {

// In the order of Affinity.
const std::vector<std::string> kAffinities{"none", "compact", "scatter"};

}  // namespace

Option load_option(std::vector<std::string>* files) {
  return {"--load", "FILE.cpp",
          "Compile this file of variants or workloads and use them too. May be repeated", files};
}

Option cxxflags_option(std::optional<std::string>* flags) {
  return {"--cxxflags", "FLAGS", "Flags for compiling your C++ files, such as '-Iinclude -DSIZE=8'", flags};
}

std::vector<Option> EngineOptions::options() {
  return {
      {"EXPERIMENT", "",
       "The experiment to run, which `contend list experiments` names, or a C++ file of subjects",
       &experiment_, listed_in("experiments")},
      {"--variants", "A,B", "The columns to compare: variants, releases, or AXIS=VARIANT+AXIS=VARIANT",
       comma_list(&variants_)},
      with_option(&with_),
      {"--on", "RELEASE", "The release, or release file, behind the other axes (default: the experiment's)",
       &on_, listed_in("releases")},
      {"--machine", "MACHINE", "native (default), or a machine to simulate: a built-in name or a JSON file",
       &machine_, listed_in("machines")},
      {"--affinity", "POLICY", "How clients are pinned to CPUs: none (default), compact or scatter",
       one_of(&affinity_, "affinity", kAffinities)},
      {"--exact", "", "Simulate without short cuts, which is slower and gives nearly the same result",
       &exact_},
      {"--match", "CLIENTS=TPS",
       "Choose the setting `work` so that the first column is simulated at this throughput", &match_},
      load_option(&load_),
      cxxflags_option(&cxxflags_),
      jobs_option(&jobs_),
  };
}

Plan EngineOptions::draft(const std::optional<std::string>& workload,
                          const std::vector<std::string>& assignments, RunOptions& run,
                          const std::vector<std::string>& default_variants) const {
  run.affinity = static_cast<Affinity>(choose_name("affinity", affinity_, kAffinities));
  Plan plan = draft_plan({experiment_, machine_, variants_.empty() ? default_variants : variants_, with_,
                          workload, assignments, load_, cxxflags_.value_or(""), on_},
                         run);
  if (!run.profile || run.affinity != Affinity::none) plan.provenance.affinity = affinity_;
  if (!run.profile && (exact_ || match_))
    throw InputError(
        fmt::format("{} needs a simulated machine; add --machine NAME", exact_ ? "--exact" : "--match"));
  plan.provenance.exact = run.exact = exact_;
  if (match_) match_work(parse_match(*match_), plan, run);
  return plan;
}

int EngineOptions::jobs(const RunOptions& run, const EngineRunner& runner) const {
  return run.profile && !run.progress_every ? std::min(jobs_.value_or(usable_cpus()), runner.max_jobs()) : 1;
}

}  // namespace contend::cli
