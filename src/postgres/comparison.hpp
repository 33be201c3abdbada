// A sweep over real builds of PostgreSQL, from the user's options to the result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "postgres/workload.hpp"
#include "runs/execution.hpp"

namespace contend::postgres {

// The options of `contend pg`, as typed.
struct Request {
  std::vector<std::string> builds;
  std::vector<std::string> scripts;
  std::vector<std::string> assignments;
  std::optional<std::string> workload, counters, setup, reset, pgbench, user;
  bool control = false;
};

// Returns a plan with the defaults that options may override, and no columns yet.
Plan default_plan();

Workload read_workload(const Request& request);

// Runs the sweep. When it returns or throws, its processes have ended and its temporary files are gone.
Result compare_builds(const Request& request, Plan plan, Execution execution);

}  // namespace contend::postgres
