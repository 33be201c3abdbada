// A sweep over real builds of PostgreSQL, from the user's options to the result.
#pragma once

#include <memory>

#include "measure/sweep.hpp"
#include "postgres/column_server.hpp"
#include "postgres/request.hpp"

namespace contend::postgres {

void warn_of_hot_branches(const Testbed& testbed, const std::vector<ServerConfig>& configs);

// A sweep of real servers on this host.
std::unique_ptr<Sweep> sweep_of_builds(Request request);

}  // namespace contend::postgres
