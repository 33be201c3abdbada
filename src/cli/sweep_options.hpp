// The options that `sweep` and `pg` share, and what both do with a finished result. `profile` takes some
// of these options too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/option_types.hpp"
#include "measure/sweep.hpp"

namespace contend::cli {

class SweepOptions {
 public:
  std::vector<Option> options();

  // Overrides the plan's defaults with the options that were given, and records the command and the build.
  void apply(Plan& plan, const std::vector<std::string>& command_line) const;

  // The options that each kind of code reads in its own way.
  SweepRequest request() const;

  // Plans and runs the sweep, prints the result and writes the report. The status is a finding if a run
  // failed.
  ExitStatus run(std::unique_ptr<Sweep> sweep, const std::vector<std::string>& command_line) const;

  std::optional<std::vector<int>> clients;
  std::vector<int> rates;
  std::optional<Duration> duration, warmup;
  std::optional<int> repeats;
  std::optional<std::string> workload, report;
  std::optional<std::string> counters;  // the empty string chooses the default events
  std::vector<std::string> assignments;
  std::uint64_t seed = 1;
  std::string stat;  // empty for the plan's own
  Format format = Format::table;
  bool details = false;
  Naming naming;
  Execution execution;

 private:
  // The arguments of --set, and the one that --rate stands for.
  std::vector<std::string> settings() const;
};

}  // namespace contend::cli
