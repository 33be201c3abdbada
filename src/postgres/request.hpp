#pragma once

#include <optional>
#include <string>
#include <vector>

namespace contend::postgres {

// The options of `contend pg`, as typed.
struct Request {
  std::vector<std::string> builds;
  std::vector<std::string> sources;
  std::vector<std::string> patches;
  std::vector<std::string> defines;
  std::vector<std::string> scripts;
  std::vector<std::string> assignments;
  std::optional<std::string> workload, counters, setup, reset, pgbench, user;
  bool control = false;

  // These are for a simulated machine.
  std::string machine = "native";
  std::string affinity = "none";
  std::optional<std::string> match;
  std::optional<int> jobs;
  bool exact = false;

  bool builds_from_source() const { return !sources.empty() || !patches.empty() || !defines.empty(); }
};

}  // namespace contend::postgres
