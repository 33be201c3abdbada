// A cluster with the workload's tables, which is loaded once and then kept in the cache.
#pragma once

#include <string>

#include "postgres/column_server.hpp"

namespace contend::postgres {

// Returns a frozen cluster that was shut down cleanly. It must not be changed, and stays until the command
// ends; give a server its own with copy_for_server(). Columns that can share data get the same path. The
// cluster is in the workspace if it is too large for the cache, or if --setup may not give the same twice.
// Only one thread may call it at a time.
Path loaded_cluster(const Testbed& testbed, const ServerConfig& config);

// The size of a loaded cluster, without what --setup adds.
double estimated_cluster_bytes(const ServerConfig& config, const Workload& workload);

// The first word by which this SQL may depend on a file, a program, another server or the time. It is empty
// if there is none. A word in a comment or a string counts too, because a string may be executed.
std::string outside_dependence(const std::string& sql);

}  // namespace contend::postgres
