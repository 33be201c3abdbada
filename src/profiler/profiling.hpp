// Runs a plan once under observation.
#pragma once

#include "measure/engine_runner.hpp"
#include "profiler/profile.hpp"

namespace contend::profiler {

struct Profiles {
  Result sweep;  // of the same runs: their settings, and what is needed to repeat them
  std::vector<Profile> runs;
};

// Gives a drafted plan the defaults of a profile: twice as many clients as the machine has CPUs, one run of
// each column, and natively one that is long enough for its samples.
void default_to_profiling(Plan& plan, const RunOptions& options);

// The default columns: the experiment's first two variants, or if it has no axis, the newest
// release and its base.
std::vector<std::string> default_pair(const std::string& experiment_name);

// Each run has the seed that a sweep of the same plan gives its first repeat.
Profiles take_profiles(const Plan& plan, EngineRunner& runner, int jobs, bool with_timelines);

}  // namespace contend::profiler
