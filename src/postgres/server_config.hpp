// Turns a column's settings into the configuration of its server and of pgbench.
#pragma once

#include <string>
#include <vector>

#include "postgres/build.hpp"
#include "postgres/workload.hpp"
#include "runs/plan.hpp"

namespace contend::postgres {

struct ServerConfig {
  std::string column;
  const Build* build = nullptr;
  int scale = 1;
  int children = 500;
  int idle = 0;
  int threads = 0;  // pgbench's threads; 0 means one for each CPU
  int rate = 0;     // transactions that arrive each second; 0 means as many as the clients can run
  bool reconnect = false;
  bool data_checksums = false;
  bool has_small_wal_segments = false;
  std::string protocol;
  Duration stall_timeout = 1min;   // of virtual time
  Choices server;                  // server settings; the user's override our defaults
  bool manual_checkpoints = true;  // false if the user has configured the server's checkpoints

  double table_bytes(const Workload& workload) const;

  // What is fixed when a cluster is made, for the keys of the cache.
  std::string initdb_choices() const;
};

// The defaults that a result shows among its settings.
Choices default_settings(const Workload& workload);

// The settings that are contend's own. Every other name goes to the server.
inline const std::vector<std::string> kOwnSettings{"scale",     "children", "idle", "threads",
                                                   "reconnect", "protocol", "rate", "data_checksums"};

// Returns one for each column. A column's variant "build" names one of `builds`.
std::vector<ServerConfig> make_server_configs(const Plan& plan, const std::vector<Build>& builds,
                                              const Workload& workload);

}  // namespace contend::postgres
