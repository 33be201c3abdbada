// The options that `sweep` and `pg` share, and what both do with a finished result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/command.hpp"
#include "runs/execution.hpp"

namespace contend::cli {

class SweepOptions {
 public:
  // --clients --workload --set --duration --warmup --repeats --seed --stat --counters --format --out --force
  // --resume --shard --report --details
  std::vector<Option> options();

  // Overrides the plan's defaults with what was given: clients, duration, warmup, repeats, seed and stat.
  // Records the command and the build. Refuses a bad --format or --report before anything runs.
  void apply(Plan& plan, const std::vector<std::string>& command_line) const;

  Execution execution() const;

  // Prints the result and writes the report. A failed run makes the status a finding.
  ExitStatus finish(const Result& result) const;

  std::optional<std::string> clients, workload, duration, warmup, repeats, seed, out, shard, report;
  std::optional<std::string> counters;  // an empty text for the default events
  std::vector<std::string> assignments;
  std::string stat = "median";
  std::string format = "table";
  bool details = false;
  bool force = false;
  bool resume = false;
};

std::uint64_t parse_seed(const std::string& seed);

}  // namespace contend::cli
