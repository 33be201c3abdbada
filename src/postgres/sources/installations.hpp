// Gives each column from source its installation, which is compiled unless the cache has it.
#pragma once

#include <vector>

#include "postgres/sources/source_columns.hpp"
#include "postgres/sources/toolchain.hpp"

namespace contend::postgres {

// The installations stay in place as long as `cache` does.
std::vector<Build> install_columns(const std::vector<SourceColumn>& columns, const Toolchain& toolchain,
                                   const SourceStore& store, Cache& cache);

}  // namespace contend::postgres
