// The titles, footnotes and number formats that all views of a result share.
#pragma once

#include "result/verdicts.hpp"

namespace contend {

// The result with its columns named as --label has asked. It is for showing, and not for saving.
Result with_labels(Result result);

// Whether a note of the result calls one of the column's variants unsafe.
bool is_unsafe(const Result& result, const std::string& column);

// What a report calls such a column, as in "no-borrow (unsafe) scale=10".
inline constexpr const char* kUnsafeMark = " (unsafe)";
std::string marked_unsafe(const std::string& column);

// "one-lock shared_buffers=1GB" is the variant "one-lock" with the swept setting "shared_buffers=1GB".
std::pair<std::string, std::string> split_column_name(const std::string& name);

// Such as "retag on xeon-8354h-2s (simulated)".
std::string describe_result(const Result& result);
// Returns "transactions per second", or "operations per second" for a subject.
std::string throughput_unit(const Result& result);

// Such as "everything else as in PostgreSQL 9.3", after `separator`. It is empty if every column names its
// own release.
std::string describe_release(const Result& result, std::string_view separator);

// The settings that say what was run, and those that the user chose: "workload=tpcb scale=100 wal=slots:8".
std::string describe_settings(const Result& result);

// Stands before the throughput of a point with a run that did not settle, and after the ratios of that point.
inline constexpr const char* kUnsteadyMark = "?";

// Explains that mark, and says which options help and what they cost. It is empty if every run settled.
std::optional<std::string> describe_unsteady(const Result& result);

// Such as "fitted machine". It is empty unless the result has a model range.
std::string describe_fit(const Result& result);

// What a reader must know besides the numbers: failed, unsteady and missing runs, and the result's own notes.
std::vector<std::string> caveats_of(const Result& result);

// The caveats, and then the findings on the control and on idle connections.
std::vector<std::string> notes_on(const Result& result);

// Says why a ratio whose interval excludes 1 is not called a difference.
std::string explain_floor(const std::string& column, int clients, const JudgedRatio& ratio);

// Such as "1.204 [1.190, 1.218]". A ~ follows unless the difference is significant.
std::string format_ratio(const JudgedRatio& ratio);

// The same without the interval.
std::string format_brief_ratio(const JudgedRatio& ratio);

// The sentence on ~.
std::string explain_noise_mark(const Result& result);

// Every digit, for CSV. A missing value is an empty cell.
std::string format_exact(std::optional<double> value);

// Writes all the throughputs of one table with the same number of decimals, enough for the smallest.
class ThroughputFormat {
 public:
  void include(std::optional<double> tps);
  std::string operator()(std::optional<double> tps) const;

  // The throughput with its mark, or "failed".
  std::string cell_of(const Point& point) const;

 private:
  int decimals_ = 0;
};

}  // namespace contend
