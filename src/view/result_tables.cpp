#include "view/result_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "result/findings.hpp"
#include "view/load.hpp"
#include "view/narrow_text.hpp"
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

void append_ratios(TextTable& table, const RatioColumn& column, const Result& result) {
  table.headings.push_back(column.heading);
  for (std::size_t row = 0; row < table.rows.size(); ++row)
    table.rows[row].push_back(column.ratios[row] ? format_ratio(*column.ratios[row]) : "");
  table.pad_column(table.headings.size() - 1);
  if (!result.provenance.model_error) return;
  table.headings.emplace_back(kModelRangeHeading);
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    const std::optional<Interval> range = column.ratios[row] ? column.ratios[row]->model_range : std::nullopt;
    table.rows[row].push_back(range ? fmt::format("{:.2f} to {:.2f}", range->low, range->high) : "");
  }
}

std::string describe_model(const ModelError& error) {
  const std::string coverage =
      error.coverage ? fmt::format(", as {:.0f}% were on machines that the fit left out", 100 * *error.coverage) : "";
  return fmt::format("Model range: the real throughput should be {:.2f} to {:.2f} times the simulated one{}. {}", error.low,
                     error.high, coverage,
                     error.fitted ? "The simulator was fitted to this machine with this workload."
                                  : "The simulator was not fitted to this machine with this workload.");
}

// These columns come last, so that the columns that older versions of contend wrote keep their positions.
void append_model_columns(TextTable& table, const Result& result) {
  if (!result.provenance.model_error) return;
  const ResultRatios ratios(result);
  const std::vector<int> counts = result.client_counts();
  const auto append = [&](const std::string& heading, const std::string& column, const auto& cell_of) {
    for (std::size_t row = 0; row < counts.size(); ++row) {
      const Point* point = ratios.find(column, counts[row]);
      table.rows[row].resize(table.headings.size());
      table.rows[row].push_back(point != nullptr && point->tps ? cell_of(*point) : "");
    }
    table.headings.push_back(heading);
  };
  for (const std::string& column : result.columns) {
    append(column + " steady", column,
           [](const Point& point) { return std::string(point.first_unsteady() == nullptr ? "1" : "0"); });
    for (const auto end : {&Interval::low, &Interval::high}) {
      const char* name = end == &Interval::low ? " model low" : " model high";
      append(column + name, column, [&](const Point& point) {
        return fmt::format("{:.6g}", model_range_of(point, result).value().*end);
      });
      if (result.baseline_of(column).empty()) continue;
      append(ratio_heading(column, result.baseline_of(column)) + name, column, [&](const Point& point) {
        const std::optional<JudgedRatio> ratio = ratios.of(point);
        return ratio && ratio->model_range ? fmt::format("{:.4f}", *ratio->model_range.*end) : "";
      });
    }
  }
}

TextTable throughput_table(const Result& result) {
  ThroughputFormat format;
  for (const Point& point : result.points) format.include(point.tps);
  TextTable table = table_of_points(result, [&](const Point& point) {
    if (!point.tps && point.first_failure() != nullptr) return std::string("failed");
    return (point.first_unsteady() != nullptr ? kUnsteadyMark : "") + format(point.tps);
  });
  table.title = describe_result(result) + ": " + throughput_unit(result) + describe_repeats(result);
  if (!result.provenance.title.empty()) table.title.insert(0, result.provenance.title + '\n');
  if (const std::string settings = describe_settings(result); !settings.empty())
    table.title += '\n' + settings;
  table.title += describe_release(result, "\n");

  bool any_interval = false;
  bool any_without_interval = false;
  for (const RatioColumn& column : ratio_columns(result)) {
    append_ratios(table, column, result);
    for (const std::optional<JudgedRatio>& ratio : column.ratios) {
      if (ratio) (ratio->interval ? any_interval : any_without_interval) = true;
    }
  }
  if (any_interval) {
    table.footnotes.push_back(fmt::format(
        "In brackets: the ratio's 95% confidence interval. ~ marks a difference within the noise{}.",
        result.provenance.model_error ? " or the model's range" : ""));
  }
  if (const std::optional<ModelError>& error = result.provenance.model_error)
    table.footnotes.push_back(describe_model(*error));
  if (any_without_interval && result.origin != "published") {
    table.footnotes.push_back(fmt::format("A ratio from one run has no interval and may be noise{}.",
                                          result.is_interleaved() ? "; raise --repeats" : ""));
  }
  for (std::string& note : notes_on(result)) table.footnotes.push_back(std::move(note));
  return table;
}

// With several variants, the main table divides by the first of them. This one divides by the first setting.
TextTable settings_table(const Result& result) {
  Result by_setting = result;
  Choices firsts;  // by variant
  for (const std::string& column : result.columns) {
    const auto [variant, setting] = split_column_name(column);
    by_setting.baselines[column] =
        setting.empty() ? column : firsts.try_emplace(variant, column).first->second;
  }
  TextTable table{.title = "Each variant over itself with the first setting", .headings{"clients"}};
  const std::vector<RatioColumn> columns =
      firsts.size() > 1 ? ratio_columns(by_setting) : std::vector<RatioColumn>();
  if (columns.empty()) return table;
  for (const int clients : result.client_counts()) table.rows.push_back({std::to_string(clients)});
  for (const RatioColumn& column : columns) append_ratios(table, column, result);
  return table;
}

TextTable sensitivity_table(const Result& result) {
  const Sensitivity sensitivity = result.sensitivity.value_or(Sensitivity());
  TextTable table{
      .title = fmt::format(
          "Each ratio with {}one of {} guessed parameters divided or multiplied by {} (simulated)",
          !sensitivity.ratios.empty() && sensitivity.ratios.front().by_fit
              ? "another fit, without a doubtful rule, or with "
              : "",
          sensitivity.parameters, sensitivity.factor),
      .headings{"clients", "ratio of", "ratio", "lowest", "highest", "verdict", "depends most on",
                "rests on"},
      .footnotes{"Each trial is one run, so the range includes the noise between seeds.",
                 "A difference rests on a rule if half of it is gone with that parameter at 0."}};
  const auto number = [](double value) { return fmt::format("{:.2f}", value); };
  for (const PerturbedRatio& ratio : sensitivity.ratios) {
    const RatioRange range = range_of(ratio);
    table.rows.push_back({std::to_string(ratio.clients), ratio.column + " / " + ratio.baseline,
                          number(ratio.ratio), number(range.low), number(range.high), range.verdict,
                          range.verdict == "no difference" ? "" : range.depends_most_on,
                          fmt::format("{}", fmt::join(range.rests_on, " "))});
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
  tables.insert(tables.begin(), settings_table(result));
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
  append_model_columns(table, result);
  if (result.is_simulated()) table.origin = "simulated";
  return table;
}

}  // namespace contend
