// Finds the runs in text that contains the output of pgbench, of any version from 7 to 18.
//
// Lines cannot be trusted: logs prefix them, mailers wrap them and chat programs join them. So pgbench's
// phrases are found wherever they stand, and only their order tells where one run ends and the next begins.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "import/pasted_text.hpp"

namespace contend {

struct PgbenchProgress {
  double time;  // seconds since the start, or since 1970
  double tps;
  std::optional<double> latency_ms;
};

// What the text says about one run.
struct PgbenchOutput {
  std::size_t first_line = 0, tps_line = 0, last_line = 0;  // indexes into the lines

  std::string version, script, query_mode;
  std::optional<double> commanded_clients, clients, scale, seconds, each_client, processed, expected;
  std::optional<double> failed, skipped, latency_ms, latency_stddev_ms;
  std::optional<double> tps;                  // without connection time, where that is printed
  std::optional<double> tps_with_connecting;  // up to version 13
  std::vector<PgbenchProgress> progress;

  std::string trouble;     // the first sign that the run went wrong
  bool announced = false;  // Its command line or its version was seen.
  bool lost_clients = false;
  bool reconnects = false;
  bool rate_limited = false;
  bool latency_after_colon = false;  // the wording up to 9.5
  bool late_without_total = false;   // the wording up to 10

  bool has_tps() const { return tps || tps_with_connecting; }
  bool has_outcome() const { return has_tps() || processed; }
  bool has_summary() const { return has_outcome() || (!script.empty() && clients); }
};

// Throws InputError for a throughput whose comma is ambiguous.
std::vector<PgbenchOutput> scan_pgbench(const std::vector<PastedLine>& lines, const std::string& source);

}  // namespace contend
