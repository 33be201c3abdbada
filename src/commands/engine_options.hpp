// The options that choose an engine and a machine, which `sweep` and `profile` share.
#pragma once

#include "commands/command.hpp"
#include "measure/planning.hpp"

namespace contend::cli {

class EngineOptions {
 public:
  // EXPERIMENT --variants --with --machine --affinity --jobs
  std::vector<Option> options();

  // Fills `run`, and returns a plan that awaits the user's clients and durations, and then finish_plan.
  Plan draft(const std::optional<std::string>& workload, const std::vector<std::string>& assignments,
             RunOptions& run, const std::vector<std::string>& default_variants = {}) const;

  // How many runs go at once. Native ones never do: they would disturb each other.
  int jobs(const RunOptions& run, const EngineRunner& runner) const;

  const std::string& experiment() const { return experiment_; }

 private:
  std::string experiment_;
  std::optional<std::string> variants_;
  std::vector<std::string> with_;
  std::string machine_ = "native";
  std::string affinity_ = "none";
  std::optional<std::string> jobs_;
};

// The value of --jobs; by default every CPU.
int parse_jobs(const std::optional<std::string>& jobs);

}  // namespace contend::cli
