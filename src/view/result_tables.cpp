#include "view/result_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "result/findings.hpp"
#include "support/text.hpp"
#include "view/load.hpp"
#include "view/narrow_text.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxRatioHeading = 48;

// The ratios of one column to its baseline, one for each client count.
struct RatioColumn {
  std::string heading;
  std::vector<std::optional<JudgedRatio>> ratios;
  bool has_intervals = false;
  std::string column{};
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
    RatioColumn& column =
        columns.emplace_back(RatioColumn{.heading = ratio_heading(name, baseline), .column = name});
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

// With more columns, intervals and ranges would make a table too wide to read.
bool is_brief(const Result& result) { return result.columns.size() > 2; }

std::string format_range(const std::optional<JudgedRatio>& ratio) {
  return ratio && ratio->model_range
             ? fmt::format("{:.2f} to {:.2f}", ratio->model_range->low, ratio->model_range->high)
             : "";
}

void insert_ratios(TextTable& table, std::ptrdiff_t place, const std::string& heading,
                   const RatioColumn& column, std::string (*format)(const JudgedRatio&)) {
  table.headings.insert(table.headings.begin() + place, heading);
  for (std::size_t row = 0; row < table.rows.size(); ++row)
    table.rows[row].insert(table.rows[row].begin() + place,
                           column.ratios[row] ? format(*column.ratios[row]) : "");
  table.pad_column(place);
}

void append_ratios(TextTable& table, const RatioColumn& column, const Result& result) {
  insert_ratios(table, std::ssize(table.headings), column.heading, column,
                is_brief(result) ? format_brief_ratio : format_ratio);
  if (is_brief(result) || !result.provenance.model_error) return;
  table.headings.emplace_back(kModelRangeHeading);
  for (std::size_t row = 0; row < table.rows.size(); ++row)
    table.rows[row].push_back(format_range(column.ratios[row]));
}

// Whether each column is divided by the nearest baseline on its left, so that "ratio" says enough.
bool follows_baselines(const Result& result) {
  std::string nearest;
  return std::ranges::all_of(result.columns, [&](const std::string& column) {
    const std::string baseline = result.baseline_of(column);
    if (baseline.empty()) nearest = column;
    return column != kRatioHeading && (baseline.empty() || baseline == nearest);
  });
}

std::string explain_short_heading(const std::vector<RatioColumn>& columns, const Result& result) {
  return "Each ratio is the throughput before it over that of " +
         (columns.size() + 1 == result.columns.size() ? result.columns.front() + "."
                                                      : "the nearest column on the left that has no ratio.");
}

void put_ratios_beside_throughputs(TextTable& table, const std::vector<RatioColumn>& columns,
                                   const Result& result) {
  for (const RatioColumn& column : columns) {
    const auto throughput = std::find(table.headings.begin() + 1, table.headings.end(), column.column);
    insert_ratios(table, throughput - table.headings.begin() + 1, kRatioHeading, column, format_brief_ratio);
  }
  if (!columns.empty()) table.footnotes.push_back(explain_short_heading(columns, result));
}

std::string describe_model(const ModelError& error) {
  const std::string coverage = error.coverage && error.ratio_coverage
                                   ? fmt::format(
                                         " On machines that the fit left out, the ranges held {:.0f}% of the "
                                         "throughputs and {:.0f}% of the ratios.",
                                         100 * *error.coverage, 100 * *error.ratio_coverage)
                                   : "";
  return fmt::format(
      "Model range: the real throughput should be {:.2f} to {:.2f} times the simulated one.{} {}", error.low,
      error.high, coverage,
      error.fitted ? "The simulator was fitted to this machine with this workload."
                   : "This machine is extrapolated: the simulator was not fitted to it with this workload.");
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

void explain_ratios(std::vector<std::string>& footnotes, const std::vector<RatioColumn>& columns,
                    const Result& result) {
  const bool any_without_interval = std::ranges::any_of(columns, [](const RatioColumn& column) {
    return std::ranges::any_of(column.ratios, [](const auto& ratio) { return ratio && !ratio->interval; });
  });
  if (std::ranges::any_of(columns, &RatioColumn::has_intervals)) {
    footnotes.push_back((is_brief(result) ? "" : "In brackets: the ratio's 95% confidence interval. ") +
                        explain_noise_mark(result));
    if (is_brief(result)) footnotes.emplace_back(kIntervalsHint);
  }
  if (const std::optional<ModelError>& error = result.provenance.model_error)
    footnotes.push_back(describe_model(*error));
  if (any_without_interval && result.origin != "published") {
    footnotes.push_back(fmt::format(
        "A ratio from one run has no interval and may be noise{}.",
        result.is_interleaved() ? "; raise --repeats, which lengthens the sweep in proportion" : ""));
  }
}

TextTable throughput_table(const Result& result) {
  ThroughputFormat format;
  for (const Point& point : result.points) format.include(point.tps);
  TextTable table = table_of_points(result, [&](const Point& point) { return format.cell_of(point); });
  table.title = describe_result(result) + ": " + throughput_unit(result) + describe_repeats(result);
  if (!result.provenance.title.empty()) table.title.insert(0, result.provenance.title + '\n');
  if (const std::string settings = describe_settings(result); !settings.empty())
    table.title += '\n' + settings;
  table.title += describe_release(result, "\n");

  std::vector<RatioColumn> columns = ratio_columns(result);
  if (!is_brief(result) && !columns.empty() && columns[0].heading.size() > kMaxRatioHeading &&
      follows_baselines(result)) {
    columns[0].heading = kRatioHeading;
    table.footnotes.push_back(explain_short_heading(columns, result));
  }
  if (is_brief(result) && follows_baselines(result)) {
    put_ratios_beside_throughputs(table, columns, result);
  } else {
    for (const RatioColumn& column : columns) append_ratios(table, column, result);
  }
  explain_ratios(table.footnotes, columns, result);
  for (std::string& note : notes_on(result)) table.footnotes.push_back(std::move(note));
  return table;
}

// With several variants, the main table divides by the first of them. These divide by the first setting.
std::vector<RatioColumn> ratios_of_settings(const Result& result) {
  Result by_setting = result;
  Choices firsts;  // by variant
  for (const std::string& column : result.columns) {
    const auto [variant, setting] = split_column_name(column);
    by_setting.baselines[column] =
        setting.empty() ? column : firsts.try_emplace(variant, column).first->second;
  }
  return firsts.size() > 1 ? ratio_columns(by_setting) : std::vector<RatioColumn>();
}

TextTable settings_table(const Result& result) {
  TextTable table{.title = "Each variant over itself with the first setting", .headings{"clients"}};
  const std::vector<RatioColumn> columns = ratios_of_settings(result);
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

TextTable interval_table(const Result& result) {
  TextTable table{.title = std::string("Each ratio with its 95% confidence interval") +
                           (result.is_simulated() ? " (simulated)" : ""),
                  .headings{"clients", "column", kRatioHeading}};
  if (!is_brief(result)) return table;
  if (result.provenance.model_error) table.headings.emplace_back(kModelRangeHeading);
  std::vector<RatioColumn> columns = ratio_columns(result);
  std::ranges::move(ratios_of_settings(result), std::back_inserter(columns));
  const std::vector<int> counts = result.client_counts();
  for (const RatioColumn& column : columns) {
    for (std::size_t row = 0; row < counts.size(); ++row) {
      const std::optional<JudgedRatio>& ratio = column.ratios[row];
      if (!ratio || (!ratio->interval && !ratio->model_range)) continue;
      table.rows.push_back(
          {std::to_string(counts[row]), column.heading, format_ratio(*ratio), format_range(ratio)});
      table.rows.back().resize(table.headings.size());
    }
  }
  table.pad_column(2);
  return table;
}

std::string row_line(const Result& row) {
  const ResultRatios ratios(row);
  ThroughputFormat format;
  for (const Point& point : row.points) format.include(point.tps);
  std::vector<std::string> cells;
  for (const Point& point : row.points) {
    // A control's floor comes from all the rows, so no verdict can be given yet.
    const std::optional<JudgedRatio> ratio = ratios.has_control() ? std::nullopt : ratios.of(point);
    cells.push_back(point.column + " " + format.cell_of(point) +
                    (ratio ? " (" + format_brief_ratio(*ratio) + ")" : ""));
  }
  return render_line(fmt::format("{}{}{}: {}", counted(row.points.front().clients, "client"),
                                 row.is_simulated() ? ", simulated" : "",
                                 row.missing_runs > 0 ? ", first repeat" : "", fmt::join(cells, ", ")),
                     Format::table);
}

std::vector<TextTable> result_tables(const Result& result, bool details) {
  std::vector<TextTable> tables = detail_tables(result, details);
  if (details) tables.insert(tables.begin(), interval_table(result));
  tables.insert(tables.begin(), settings_table(result));
  tables.insert(tables.end(), {load_table(result), sensitivity_table(result), cost_table(result),
                               builds_table(result, details)});
  std::erase_if(tables, [](const TextTable& table) { return table.rows.empty(); });
  tables.insert(tables.begin(), throughput_table(result));
  if (details) std::erase(tables.front().footnotes, kIntervalsHint);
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
