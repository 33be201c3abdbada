// The servers of all columns: brings them up, and gives each run to its own.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "commands/pg/target.hpp"

namespace contend::postgres {

class ServerRunner : public Runner {
 public:
  explicit ServerRunner(const Bench& bench) : bench_(bench) {}

  // Loads, starts and warms a server for each setup. Throws InputError if the workload runs on none.
  void start(const std::vector<Setup>& setups);

  Run run(const Task& task) override { return targets_.at(task.column.name).measure(task); }

 private:
  void warm();
  bool any_slice_succeeds();

  const Bench& bench_;
  std::map<std::string, Target> targets_;
};

}  // namespace contend::postgres
