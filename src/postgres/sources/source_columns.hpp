// Turns --source, --patch and --define into one tree for each column, without compiling anything.
#pragma once

#include <vector>

#include "postgres/build.hpp"
#include "postgres/request.hpp"
#include "postgres/sources/store.hpp"

namespace contend::postgres {

struct SourceColumn {
  Build build;  // only its names, and the facts about its source
  TreeId tree;
  std::string release;
};

// For each combination of the macros' values: the sources, and then the first source with each patch. With no
// --source, it takes the distribution's. Default names avoid those in `taken`. Throws InputError.
std::vector<SourceColumn> plan_source_columns(const Request& request, std::vector<std::string> taken,
                                              SourceStore& store, Cache& cache);

}  // namespace contend::postgres
