// Makes a loaded cluster for every column. It runs initdb once for each build, loads each distinct data set
// once, and copies the result.
#pragma once

#include <vector>

#include "postgres/column_server.hpp"

namespace contend::postgres {

// Returns each server's data folder. Checks the settings and the host's limits before it loads anything.
std::vector<Path> make_clusters(const Testbed& testbed, const std::vector<ServerConfig>& configs);

}  // namespace contend::postgres
