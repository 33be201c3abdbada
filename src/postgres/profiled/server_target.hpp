// Real PostgreSQL as a target of `profile`.
#pragma once

#include "postgres/request.hpp"
#include "profiler/target.hpp"

namespace contend::postgres {

// Throws InputError unless the request names a machine to simulate.
std::unique_ptr<profiler::Target> server_target(Request request);

}  // namespace contend::postgres
