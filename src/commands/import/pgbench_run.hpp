// Judges what pgbench printed: whether a run counts, with which figure, and at how many clients.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/import/pasted_text.hpp"
#include "result/result.hpp"

namespace contend {

struct PgbenchRun {
  Run run;          // with a failure if it does not count
  int clients = 0;  // known unless it does not count
  int line = 0;
  Choices settings;
  std::string heading;  // the last title before it, such as "Instance: m5a.large"
  std::string kind;     // if its figure is not an ordinary capacity: "rate-limited", "reconnecting"
  std::vector<std::string> doubts;  // what the user should check
};

// `assumed_clients` serves the runs that do not state their own.
std::vector<PgbenchRun> read_pgbench_runs(const std::vector<PastedLine>& lines, const std::string& source,
                                          std::optional<int> assumed_clients);

}  // namespace contend
