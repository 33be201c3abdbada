// `profile --advice`: which releases, variants and settings help against the leading lock.
#pragma once

#include "measure/engine_runner.hpp"
#include "profiler/profile.hpp"

namespace contend::profiler {

// `plan` and `options` are those that made the profile, of the engine on a simulated machine.
Advice find_advice(const Profile& profile, const Plan& plan, const RunOptions& options, int jobs);

}  // namespace contend::profiler
