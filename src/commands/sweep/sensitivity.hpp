// How much a simulated ratio owes to the figures that nobody has measured.
#pragma once

#include "measure/engine_runner.hpp"

namespace contend {

// Repeats the plan with each fitted or guessed figure of the profile lowered and raised in turn. Returns the
// result's key "sensitivity": for each ratio its range, its verdict and the figure that moves it most.
Json measure_sensitivity(const Plan& plan, RunOptions options, const Result& result, int jobs);

}  // namespace contend
