// `profile --what-if`: what holding a lock half as long would gain.
//
// Time lost at a lock does not say that the lock is at fault: clients may queue there only because it is the
// first place where they can. So the simulation is run again, with the holders of that lock at double speed.
#pragma once

#include "measure/sweep.hpp"
#include "profiler/profile.hpp"

namespace contend::profiler {

// `plan` and `sweep` are those that made the profile, on a simulated machine. The best gain comes first.
std::vector<WhatIf> halve_leading_locks(const Profile& profile, const Plan& plan, ProbedSweep& sweep);

}  // namespace contend::profiler
