// What initdb makes, which the cache keeps for each build, and the questions that need no running server.
#pragma once

#include "postgres/column_server.hpp"

namespace contend::postgres {

// The cluster must not be changed, and only contend's own user can read it.
Path empty_cluster(const Testbed& testbed, const ServerConfig& config);

// Has the server check its settings without starting. Returns the size of its buffer pool, in pages.
double check_settings(const Testbed& testbed, const ServerConfig& config);

bool has_assertions(const Testbed& testbed, const ServerConfig& config);

}  // namespace contend::postgres
