// Decides whether a pgbench run counts, with which throughput, and at how many clients.
#pragma once

#include <string>
#include <vector>

#include "import/pgbench_scanner.hpp"
#include "result/result.hpp"

namespace contend::importer {

struct PgbenchRun {
  Run run;          // It has a failure if it does not count.
  int clients = 0;  // known if it counts
  int line = 0;
  Choices settings;
  std::vector<std::string> titles;  // the short lines between the previous run and this one
  std::string file;                 // the name that grep printed before its tps
  std::vector<std::string> doubts;  // what the user should check
};

// `assumed_clients` applies to the runs that do not state their own client count.
std::vector<PgbenchRun> read_pgbench_runs(const std::vector<PastedLine>& lines, const std::string& source,
                                          std::optional<int> assumed_clients);

}  // namespace contend::importer
