#include "view/result_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "result/findings.hpp"
#include "view/load.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

// The ratios of one column to its baseline, one for each client count.
struct RatioColumn {
  std::string heading;
  std::vector<std::optional<JudgedRatio>> ratios;
  bool has_intervals = false;
};

// The ratio of "one-lock scale=1" to "two-lock scale=1" is headed "one-lock / two-lock scale=1".
std::string ratio_heading(std::string_view column, std::string_view baseline) {
  const std::size_t ours = column.find(' ');
  const std::size_t theirs = baseline.find(' ');
  const bool same_tail = ours != std::string_view::npos && theirs != std::string_view::npos &&
                         column.substr(ours) == baseline.substr(theirs);
  return fmt::format("{} / {}", same_tail ? column.substr(0, ours) : column, baseline);
}

std::vector<RatioColumn> ratio_columns(const Result& result) {
  const ResultRatios ratios(result);
  const std::vector<int> counts = result.client_counts();
  std::vector<RatioColumn> columns;
  for (const std::string& name : result.columns) {
    const std::string baseline = result.baseline_of(name);
    if (baseline.empty()) continue;
    RatioColumn& column = columns.emplace_back(RatioColumn{ratio_heading(name, baseline)});
    for (const int clients : counts) {
      const Point* point = ratios.find(name, clients);
      const auto& ratio = column.ratios.emplace_back(point != nullptr ? ratios.of(*point) : std::nullopt);
      column.has_intervals |= ratio && ratio->interval;
    }
  }
  return columns;
}

// A row for each client count, and a cell for each of its points.
template <class CellOf>
TextTable table_of_points(const Result& result, const CellOf& cell_of) {
  TextTable table{.headings = {"clients"}};
  table.headings.insert(table.headings.end(), result.columns.begin(), result.columns.end());
  const PointIndex index(result);
  for (const int clients : result.client_counts()) {
    std::vector<std::string>& row = table.rows.emplace_back(1, std::to_string(clients));
    for (const std::string& column : result.columns) {
      const Point* point = index.find(column, clients);
      row.push_back(point != nullptr ? cell_of(*point) : "");
    }
  }
  return table;
}

std::string describe_repeats(const Result& result) {
  std::set<std::size_t> counts;
  for (const Point& point : result.points) {
    if (point.tps) counts.insert(throughputs_of(point.runs).size());
  }
  counts.erase(0);
  if (counts.empty()) return "";
  if (*counts.rbegin() == 1) return ", one run each";
  return fmt::format(", {} of {}{} runs", result.stat.empty() ? "median" : result.stat,
                     counts.size() > 1 ? fmt::format("{} to ", *counts.begin()) : "", *counts.rbegin());
}

TextTable throughput_table(const Result& result) {
  ThroughputFormat format;
  for (const Point& point : result.points) format.include(point.tps);
  TextTable table = table_of_points(result, [&](const Point& point) {
    return !point.tps && point.first_failure() != nullptr ? "failed" : format(point.tps);
  });
  table.title = describe_result(result) + ": " + throughput_unit(result) + describe_repeats(result);
  if (const std::string settings = describe_settings(result); !settings.empty())
    table.title += '\n' + settings;
  table.title += describe_release(result, "\n");

  bool any_interval = false;
  bool any_without_interval = false;
  for (const RatioColumn& column : ratio_columns(result)) {
    table.headings.push_back(column.heading);
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      const std::optional<JudgedRatio>& ratio = column.ratios[row];
      table.rows[row].push_back(ratio ? format_ratio(*ratio) : "");
      if (ratio) (ratio->interval ? any_interval : any_without_interval) = true;
    }
    table.pad_column(table.headings.size() - 1);
  }
  if (any_interval) {
    table.footnotes.emplace_back(
        "In brackets: the ratio's 95% confidence interval. ~ marks a difference within the noise.");
  }
  if (any_without_interval && result.origin != "published") {
    table.footnotes.push_back(fmt::format("A ratio from one run has no interval and may be noise{}.",
                                          result.is_interleaved() ? "; raise --repeats" : ""));
  }
  for (std::string& note : notes_on(result)) table.footnotes.push_back(std::move(note));
  return table;
}

TextTable sensitivity_table(const Result& result) {
  const Sensitivity sensitivity = result.sensitivity.value_or(Sensitivity());
  TextTable table{
      .title = fmt::format(
          "Each ratio with one of {} fitted or guessed parameters divided or multiplied by {} (simulated)",
          sensitivity.parameters, sensitivity.factor),
      .headings{"clients", "ratio of", "ratio", "lowest", "highest", "verdict", "depends most on"},
      .footnotes{"Each trial is one run, so the range includes the noise between seeds."}};
  const auto number = [](double value) { return fmt::format("{:.2f}", value); };
  for (const PerturbedRatio& ratio : sensitivity.ratios) {
    const RatioRange range = range_of(ratio);
    table.rows.push_back({std::to_string(ratio.clients), ratio.column + " / " + ratio.baseline,
                          number(ratio.ratio), number(range.low), number(range.high), range.verdict,
                          range.verdict == "no difference" ? "" : range.depends_most_on});
  }
  return table;
}

void append_sensitivity_columns(TextTable& table, const Result& result) {
  constexpr std::size_t kFirstShown = 3;  // after the clients, the ratio's name and the ratio
  const TextTable sensitivity = sensitivity_table(result);
  for (const std::vector<std::string>& ratio : sensitivity.rows) {
    const auto row =
        std::ranges::find_if(table.rows, [&](const auto& cells) { return cells[0] == ratio[0]; });
    if (row == table.rows.end()) continue;
    for (std::size_t at = kFirstShown; at < ratio.size(); ++at) {
      const std::string heading = fmt::format("{} sensitivity: {}", ratio[1], sensitivity.headings[at]);
      const auto column = std::ranges::find(table.headings, heading) - table.headings.begin();
      if (column == std::ssize(table.headings)) table.headings.push_back(heading);
      row->resize(table.headings.size());
      (*row)[column] = ratio[at];
    }
  }
}

}  // namespace

std::vector<TextTable> result_tables(const Result& result, bool details) {
  std::vector<TextTable> tables = detail_tables(result, details);
  tables.insert(tables.end(), {load_table(result), sensitivity_table(result), cost_table(result),
                               builds_table(result, details)});
  std::erase_if(tables, [](const TextTable& table) { return table.rows.empty(); });
  tables.insert(tables.begin(), throughput_table(result));
  return tables;
}

TextTable result_csv_table(const Result& result, bool details) {
  TextTable table = table_of_points(result, [](const Point& point) { return format_exact(point.tps); });
  for (const RatioColumn& column : ratio_columns(result)) {
    table.headings.push_back(column.heading);
    for (const char* part : {" low", " high", " significant"}) {
      if (column.has_intervals) table.headings.push_back(column.heading + part);
    }
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      const std::optional<JudgedRatio>& ratio = column.ratios[row];
      std::vector<std::string>& cells = table.rows[row];
      if (ratio) cells.push_back(fmt::format("{:.4f}", ratio->value));
      if (ratio && ratio->interval) {
        cells.insert(cells.end(),
                     {fmt::format("{:.4f}", ratio->interval->low),
                      fmt::format("{:.4f}", ratio->interval->high), ratio->is_significant() ? "1" : "0"});
      }
      cells.resize(table.headings.size());
    }
  }
  append_detail_columns(table, result, details);
  append_sensitivity_columns(table, result);
  if (result.is_simulated()) table.origin = "simulated";
  return table;
}

}  // namespace contend
