// The engine and a file of subjects, as targets of a profile.
#pragma once

#include "measure/experiment_sweep.hpp"
#include "profiler/target.hpp"

namespace contend::profiler {

// The default columns are the experiment's first two variants, or if it has no axis, the newest release and
// its base. By default there are twice as many clients as the machine has CPUs.
std::unique_ptr<Target> engine_target(ExperimentRequest request);

// By default there is one client for each CPU, because a user's lock is seldom meant for more.
std::unique_ptr<Target> subjects_target(ExperimentRequest request);

}  // namespace contend::profiler
