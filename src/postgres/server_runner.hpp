// Starts the servers of all columns, and passes each run to its column's server.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "postgres/column_server.hpp"

namespace contend::postgres {

class ServerRunner : public Runner {
 public:
  explicit ServerRunner(const Testbed& testbed) : testbed_(testbed) {}

  // Loads, starts and warms a server for each column. Throws InputError if the workload fails on all.
  void start(const std::vector<ServerConfig>& configs);

  Run run(const PlannedRun& planned) override { return servers_.at(planned.column.name).measure(planned); }

 private:
  void warm();
  bool any_slice_succeeds();

  const Testbed& testbed_;
  std::map<std::string, ColumnServer> servers_;
};

}  // namespace contend::postgres
