// Interprets the words in the headings, titles and labels of a table.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace contend::importer {

template <class Values>
bool differ(const Values& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
}

// Compares without regard to letter case.
bool is_among(const std::string& heading, const std::vector<std::string>& names);

enum class Meaning {
  name,  // says nothing about the column, as the name of a build does
  throughput,
  latency,
  parameter,  // scale, threads
  repeat,     // run, iteration
  other,      // a ratio, a deviation, a count, a remark
};

Meaning meaning_of(std::string_view heading);

// Ranks how likely the heading is to name the client count, with 0 the likeliest. Empty if it cannot.
std::optional<int> client_rank(std::string_view heading);
constexpr int kRankOfThreads = 4;  // From this rank on, the table may be about something else.

struct Unit {
  enum Kind { tps, tpm, new_orders, queries, other_rate };  // in order of preference
  std::optional<Kind> kind;
  std::optional<double> multiplier;  // 1000 for "ktps" or "in thousands"
};

Unit unit_in(std::string_view heading_or_title);

// True if a title says that its table holds times, or, where the numbers are `small`, ratios.
bool announces_other_quantity(std::string_view title, bool small);

// A heading taken apart: "master run 2" and "master (median)" both have the subject "master".
struct Statistic {
  enum Kind { plain, run, median, mean, other };  // in order of preference
  Kind kind = plain;
  std::string subject;
};

std::vector<Statistic> statistics_in(const std::vector<std::string>& headings);

// True if import would take a table's only column with this heading for throughput, without
// scaling or renaming it.
inline bool is_plain_name(const std::string& heading) {
  return meaning_of(heading) == Meaning::name && !unit_in(heading).multiplier &&
         statistics_in({heading})[0].kind != Statistic::run;
}

// True for the throughput that includes the time to connect, if another heading has the one without it.
bool includes_connecting(std::string_view heading, const std::vector<std::string>& headings);

// True for the label of a row such as "Total" or "master average".
bool is_summary_label(std::string_view cell);

// Returns the series that each run belongs to, given its label and its client count: "master-c8-2.log" is in
// "master". If the labels only identify single runs, all the names are empty.
std::vector<std::string> series_of_labels(std::vector<std::string> labels, const std::vector<int>& clients);

// Returns the name of the benchmark tool, other than pgbench, that printed the line, or else nothing.
std::string_view other_tool_in(std::string_view line);

}  // namespace contend::importer
