// From a column's settings to how its server is loaded, started and driven.
#pragma once

#include <string>
#include <vector>

#include "commands/pg/build.hpp"
#include "commands/pg/workload.hpp"
#include "runs/plan.hpp"

namespace contend::postgres {

constexpr int kMostIdle = 100000;

struct Setup {
  std::string column;
  const Build* build = nullptr;
  int scale = 1;
  int children = 500;
  int idle = 0;
  int threads = 0;  // of pgbench; 0 for one a CPU
  bool reconnect = false;
  std::string protocol;
  Choices server;                  // the server's settings, the user's over ours
  bool manual_checkpoints = true;  // unless the user has configured the server's own

  double table_bytes(const Workload& workload) const;
};

// The defaults that a result shows among its settings.
Choices default_settings(const Workload& workload);

// The settings that are contend's own. Every other name goes to the server.
const std::vector<std::string>& own_setting_names();

// One for each column, whose variant "build" names one of `builds`.
std::vector<Setup> make_setups(const Plan& plan, const std::vector<Build>& builds, const Workload& workload);

}  // namespace contend::postgres
