// From the builds, --set and --control to the columns of a comparison.
#pragma once

#include <vector>

#include "commands/pg/build.hpp"
#include "commands/pg/comparison.hpp"
#include "commands/pg/workload.hpp"

namespace contend::postgres {

// Throws InputError for settings that would make a column other than its name says.
std::vector<Column> plan_columns(const Request& request, const std::vector<Build>& builds,
                                 const Workload& workload);

}  // namespace contend::postgres
