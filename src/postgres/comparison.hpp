// A sweep over real builds of PostgreSQL, from the user's options to the result.
#pragma once

#include <memory>

#include "measure/sweep.hpp"
#include "postgres/request.hpp"

namespace contend::postgres {

// Returns a plan with the defaults that options may override, and no columns yet.
Plan default_plan();

// A sweep of real servers on this host.
std::unique_ptr<Sweep> sweep_of_builds(Request request);

}  // namespace contend::postgres
