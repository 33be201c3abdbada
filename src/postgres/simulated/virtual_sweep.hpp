// A sweep of real PostgreSQL on a simulated machine.
#pragma once

#include <memory>

#include "measure/sweep.hpp"
#include "postgres/request.hpp"

namespace contend::postgres {

// Throws InputError for an option that needs the native machine.
std::unique_ptr<ProbedSweep> sweep_in_virtual_time(Request request);

}  // namespace contend::postgres
