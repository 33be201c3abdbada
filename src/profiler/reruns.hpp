// Runs a profiled column again beside changed copies of it, to measure what each change gains.
#pragma once

#include "profiler/profile.hpp"
#include "runs/execution.hpp"

namespace contend::profiler {

// The plan of the profiled column alone, at its client count, with enough repeats for an interval.
Plan plan_of_reruns(const Profile& profile, const Plan& profiled);

// Adds a copy of the first column, which is compared with it.
void add_rerun(Plan& plan, const std::string& name);

// By column name. A column whose runs all fail is left out.
std::map<std::string, Gain> measure_gains(const Plan& plan, Runner& runner, int jobs,
                                          const std::string& label);

}  // namespace contend::profiler
