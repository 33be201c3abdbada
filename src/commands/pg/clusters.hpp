// Makes a loaded cluster for every column: one initdb a build, one load for each kind of data, then copies.
#pragma once

#include <vector>

#include "commands/pg/target.hpp"

namespace contend::postgres {

// Refuses bad settings and too small a host before it loads anything. Returns the folder of each setup.
std::vector<Path> make_clusters(const Bench& bench, const std::vector<Setup>& setups);

}  // namespace contend::postgres
