// From the builds, --set and --control to the columns of a comparison.
#pragma once

#include <vector>

#include "postgres/build.hpp"
#include "postgres/comparison.hpp"
#include "postgres/workload.hpp"

namespace contend::postgres {

// Throws InputError for settings that would make a column other than its name says.
std::vector<Column> plan_columns(const Request& request, const std::vector<Build>& builds,
                                 const Workload& workload);

}  // namespace contend::postgres
