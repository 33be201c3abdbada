// A sweep of one of the engine's experiments, or of a file of subjects.
#pragma once

#include "measure/planning.hpp"
#include "measure/sweep.hpp"

namespace contend {

struct ExperimentRequest {
  Request columns;
  std::string affinity = "none";
  bool exact = false;
  std::optional<std::string> match;     // CLIENTS=TPS
  std::optional<std::string> counters;  // as in SweepRequest
  std::optional<Duration> progress_every;
  std::optional<int> jobs;
  bool sensitivity = false;
};

// The names of the affinities, in the order of the enumeration.
std::vector<std::string> affinity_names();

class ExperimentSweep : public ProbedSweep {
 public:
  explicit ExperimentSweep(ExperimentRequest request) : request_(std::move(request)) {}

  Plan draft() override;
  void complete(Plan& plan, const Execution& execution) override;
  int jobs() const override;
  bool reports_progress() const override { return options_.progress_every.has_value(); }
  void conclude(Result& result, const Execution& execution) override;

  Run run(const PlannedRun& planned) override { return runner_->run(planned); }
  bool shares_repeats() const override { return runner_->shares_repeats(); }
  std::vector<Run> run_repeats(std::span<const PlannedRun> repeats) override {
    return runner_->run_repeats(repeats);
  }
  Run run_probed(const PlannedRun& planned, Probe& probe) override { return runner_->run(planned, &probe); }

  // They are valid once the plan has been drafted.
  const RunOptions& options() const { return options_; }

 private:
  void choose_counters(Plan& plan);
  void check_sensitivity(const Execution& execution) const;

  ExperimentRequest request_;
  RunOptions options_;
  const Plan* plan_ = nullptr;
  std::unique_ptr<EngineRunner> runner_;
};

}  // namespace contend
