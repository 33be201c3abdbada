// The engine and a user's subjects as kinds of code. They take nearly the same options.
#pragma once

#include "cli/code_kind.hpp"
#include "measure/experiment_sweep.hpp"

namespace contend::cli {

struct ExperimentOptions {
  explicit ExperimentOptions(SharedOptions& shared_options) : shared(shared_options) {}

  std::vector<Option> options(Question question);
  ExperimentRequest request(const SweepRequest& given) const;

  SharedOptions& shared;
  std::vector<std::string> variants, with, load;
  std::optional<std::string> on, cxxflags;
  std::optional<Duration> progress;
  bool sensitivity = false;
};

std::unique_ptr<CodeKind> engine_kind(std::shared_ptr<ExperimentOptions> options);
std::unique_ptr<CodeKind> subjects_kind(std::shared_ptr<ExperimentOptions> options);

}  // namespace contend::cli
