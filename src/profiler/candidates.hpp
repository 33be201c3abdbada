// The releases, variants and settings that are worth trying against a lock of the engine.
#pragma once

#include "catalog/run_config.hpp"
#include "profiler/profile.hpp"

namespace contend::profiler {

struct Candidate {
  Remedy remedy;
  Choices variants{};  // these two hold only what it changes
  Choices settings{};
};

// `run` is the configuration of `column`. Without a lock, the candidates are all the later releases. A
// release leaves the settings and axes in `fixed` as they are.
std::vector<Candidate> candidates_for(const std::string& lock, const Column& column, const RunConfig& run,
                                      const std::vector<std::string>& fixed);

}  // namespace contend::profiler
