// The options that choose an engine and a machine, which `sweep` and `profile` share.
#pragma once

#include "cli/option_types.hpp"
#include "measure/planning.hpp"

namespace contend::cli {

Option load_option(std::vector<std::string>* files);
Option cxxflags_option(std::optional<std::string>* flags);

class EngineOptions {
 public:
  std::vector<Option> options();

  // Fills `run` and returns a draft plan. The caller applies its other options, and then calls finish_plan.
  Plan draft(const std::optional<std::string>& workload, const std::vector<std::string>& assignments,
             RunOptions& run, const std::vector<std::string>& default_variants = {}) const;

  // How many runs may execute at once. Native runs would disturb each other, so for them it is 1.
  int jobs(const RunOptions& run, const EngineRunner& runner) const;

  const std::string& experiment() const { return experiment_; }

 private:
  std::string experiment_;
  std::vector<std::string> variants_;
  std::vector<std::string> with_;
  std::optional<std::string> on_;
  std::vector<std::string> load_;
  std::optional<std::string> cxxflags_;
  std::string machine_ = "native";
  std::string affinity_ = "none";
  std::optional<std::string> match_;
  bool exact_ = false;
  std::optional<int> jobs_;
};

}  // namespace contend::cli
