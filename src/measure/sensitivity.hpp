// How much a simulated ratio owes to the machine parameters that nobody has measured.
#pragma once

#include "measure/engine_runner.hpp"

namespace contend {

// Throws InputError if the analysis would take too many runs.
void check_sensitivity_size(const Plan& plan, const RunOptions& options);

// Repeats the plan with each alternative fit, without each doubtful rule, and with each other guessed
// parameter of the machine lowered and raised.
Sensitivity measure_sensitivity(const Plan& plan, RunOptions options, const Result& result, int jobs);

}  // namespace contend
