// Decides whether two builds can use the same loaded data.
//
// Version numbers cannot decide it, because a patch may change a page's layout or the catalog without raising
// one. So each build loads a small sample, and builds share data only if their samples have the same bytes.
#pragma once

#include <string>

#include "postgres/column_server.hpp"

namespace contend::postgres {

// A hash of the files that `config`'s build writes with its settings. It is measured once, and then cached.
std::string data_format(const Testbed& testbed, const ServerConfig& config);

}  // namespace contend::postgres
