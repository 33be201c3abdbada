#include "profiler/experiment_target.hpp"

#include <algorithm>

#include "catalog/combination.hpp"
#include "host/host.hpp"
#include "profiler/advice.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace contend::profiler {
namespace {

class ExperimentTarget : public Target {
 public:
  explicit ExperimentTarget(ExperimentRequest request) : sweep_(std::move(request)) {}

  ProbedSweep& sweep() final { return sweep_; }

  Advice advice(const Profile& profile, const Plan& plan) final {
    return find_advice(profile, plan, sweep_.options(), sweep_.jobs());
  }

 protected:
  Plan draft_with(int clients_per_cpu) {
    Plan plan = sweep_.draft();
    const RunConfig& first = sweep_.options().columns.at(plan.columns.front().name);
    plan.clients = {clients_per_cpu *
                    (first.profile ? first.profile->parameters.total_threads() : usable_cpus())};
    plan.repeats = 1;
    if (!first.profile) plan.duration = 1s;  // long enough for its samples
    return plan;
  }

 private:
  ExperimentSweep sweep_;
};

class EngineTarget final : public ExperimentTarget {
 public:
  using ExperimentTarget::ExperimentTarget;

  Plan draft() override { return draft_with(2); }
  void check_advice() const override {}
};

class SubjectsTarget final : public ExperimentTarget {
 public:
  using ExperimentTarget::ExperimentTarget;

  Plan draft() override {
    Plan plan = draft_with(1);
    if (plan.origin == "simulated") return plan;
    throw InputError(
        "the profile of a subject needs to see each access, which only a simulation can; add --machine NAME, "
        "such as xeon-8354h-2s");
  }

  void check_advice() const override {
    throw InputError("--advice tries the engine's releases and variants; for a subject, use --what-if");
  }
};

std::vector<std::string> default_pair(const Experiment& experiment) {
  if (experiment.axis == nullptr) return {releases().back().base, releases().back().name};
  std::vector<std::string> pair = experiment.variants;
  pair.resize(std::min<std::size_t>(pair.size(), 2));
  return pair;
}

}  // namespace

std::unique_ptr<Target> engine_target(ExperimentRequest request) {
  const Experiment& experiment = find_named("experiment", request.columns.experiment, experiments());
  if (request.columns.variants.empty()) request.columns.variants = default_pair(experiment);
  return std::make_unique<EngineTarget>(std::move(request));
}

std::unique_ptr<Target> subjects_target(ExperimentRequest request) {
  return std::make_unique<SubjectsTarget>(std::move(request));
}

}  // namespace contend::profiler
