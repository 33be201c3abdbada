// Runs a plan once under observation.
#pragma once

#include "measure/sweep.hpp"
#include "profiler/profile.hpp"

namespace contend::profiler {

struct Profiles {
  Result sweep;  // of the same runs: their settings, and what is needed to repeat them
  std::vector<Profile> runs;
};

// Each run has the seed that a sweep of the same plan gives its first repeat.
Profiles take_profiles(const Plan& plan, ProbedSweep& sweep, bool with_timelines);

}  // namespace contend::profiler
