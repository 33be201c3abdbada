// How much a simulated ratio owes to the machine parameters that nobody has measured.
#pragma once

#include "measure/engine_runner.hpp"

namespace contend {

// Repeats the plan with each fitted or guessed parameter of the machine lowered and raised in turn.
Sensitivity measure_sensitivity(const Plan& plan, RunOptions options, const Result& result, int jobs);

}  // namespace contend
