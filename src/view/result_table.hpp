// A result as the table that a discussion is argued with.
#pragma once

#include <string>
#include <vector>

#include "result/result.hpp"
#include "result/statistics.hpp"
#include "view/text_table.hpp"

namespace contend {

// Throughput by client count and each column's ratio to its baseline, then the counters if there are any.
// `details` adds latency, counts per transaction and statistics. CSV stays one table, with more columns.
std::string render_result(const Result& result, Format format, bool details = false);

// Such as "retag on xeon-8354h-2s (simulated)".
std::string describe_result(const Result& result);

// What a reader must know besides the figures: failed and missing runs, and the result's notes.
std::vector<std::string> caveats_of(const Result& result);

// Such as "1.204 [1.190, 1.218]", followed by a ~ if the difference is within the noise.
std::string format_ratio(const Ratio& ratio);

// Writes all the figures of one table with the same number of decimals, enough for the least of them.
class ThroughputFormat {
 public:
  void include(std::optional<double> figure);
  std::string operator()(std::optional<double> figure) const;

 private:
  int decimals_ = 0;
};

}  // namespace contend
