#pragma once

#include <map>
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

  // These are for the checker.
  std::vector<int> clients;
  std::map<std::string, std::string> default_defines;  // unless --define or a patch gives the macro a value

  bool builds_from_source() const { return !sources.empty() || !patches.empty() || !defines.empty(); }
};

}  // namespace contend::postgres
