// Makes the columns of a comparison from the builds, --set and --control.
#pragma once

#include <vector>

#include "postgres/build.hpp"
#include "postgres/request.hpp"
#include "postgres/workload.hpp"
#include "runs/plan.hpp"

namespace contend::postgres {

// Throws InputError if the settings conflict, or would make columns that do not differ.
std::vector<Column> plan_columns(const Request& request, const std::vector<Build>& builds,
                                 const Workload& workload);

}  // namespace contend::postgres
