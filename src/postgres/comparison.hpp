// A sweep over real builds of PostgreSQL, from the user's options to the result.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure/sweep.hpp"
#include "postgres/workload.hpp"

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

// A sweep of real servers on this host.
std::unique_ptr<Sweep> sweep_of_builds(Request request);

}  // namespace contend::postgres
