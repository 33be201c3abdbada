// A sweep over real builds of PostgreSQL, from the user's options to the result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/pg/workload.hpp"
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

// Without columns, and with the defaults that options may override.
Plan default_plan();

Workload read_workload(const Request& request);

// Everything that it starts has ended, and everything that it wrote is gone, when it returns or throws.
Result compare_builds(const Request& request, Plan plan, Execution execution);

}  // namespace contend::postgres
