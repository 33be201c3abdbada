// A comparison in each format.
#include <fmt/format.h>

#include <algorithm>

#include "support/json_text.hpp"
#include "support/text.hpp"
#include "view/comparison.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

const Interval* interval_of(const ComparedRow& row) {
  return row.ratio && row.ratio->interval ? &*row.ratio->interval : nullptr;
}

std::string verdict_of(const ComparedRow& row) {
  if (row.regression) return "regression";
  return row.ratio ? name_of(row.ratio->verdict) : "no figure";
}

std::string describe_curve(const Curve& curve, const ThroughputFormat& format) {
  if (curve.peak_clients == 0) return curve.name + " has no throughput.";
  std::string text =
      fmt::format("{}{} peaks at {} tps with {}", curve.is_steady ? "" : "In runs that did not all settle, ",
                  curve.name, format(curve.peak_tps), counted(curve.peak_clients, "client"));
  if (!curve.stops_scaling) return text + ", the most that were run.";
  text += fmt::format(" and stops scaling at {}", *curve.stops_scaling);
  const double fall = 100 * (1 - curve.last_tps / curve.peak_tps);
  return text +
         (fall >= 5 ? fmt::format("; at {} it is {:.0f}% below its peak.", curve.last_clients, fall) : ".");
}

TextTable pair_table(const Comparison& comparison, const ComparedPair& pair) {
  ThroughputFormat format;
  for (const ComparedRow& row : pair.rows) {
    format.include(row.baseline);
    format.include(row.candidate);
  }
  TextTable table{comparison.subject + ": " + comparison.unit,
                  {"clients", pair.baseline.name, pair.candidate.name, "ratio", "verdict"}};
  for (const ComparedRow& row : pair.rows) {
    table.rows.push_back({std::to_string(row.clients), format(row.baseline), format(row.candidate),
                          row.ratio ? format_ratio(*row.ratio) : "", verdict_of(row)});
  }
  table.pad_column(3);
  table.footnotes = {describe_curve(pair.baseline, format), describe_curve(pair.candidate, format)};
  const auto tested = std::find_if(pair.rows.begin(), pair.rows.end(),
                                   [](auto& row) { return row.ratio && row.ratio->interval; });
  if (tested != pair.rows.end()) {
    table.footnotes.push_back(
        fmt::format("In brackets: 95% confidence intervals from {} runs, corrected for {}.",
                    tested->ratio->paired ? "paired" : "unpaired", counted(comparison.tests, "row")));
  }
  if (std::ranges::any_of(pair.rows,
                          [](const ComparedRow& row) { return row.ratio && !row.ratio->is_steady; }))
    table.footnotes.push_back(fmt::format("{} marks a ratio with a run that did not settle.", kUnsteadyMark));
  if (std::ranges::any_of(pair.rows, [](const ComparedRow& row) {
        return row.ratio && row.ratio->differs_by(0) && row.ratio->is_within_model_error();
      }))
    table.footnotes.emplace_back(
        "A difference within the model's range counts as noise, even if its interval excludes 1.");
  for (const ComparedRow& row : pair.rows) {
    if (row.ratio && row.ratio->is_decided_by_floor && row.ratio->differs_by(0))
      table.footnotes.push_back(explain_floor(pair.candidate.name, row.clients, *row.ratio));
  }
  return table;
}

TextTable all_pairs_table(const Comparison& comparison) {
  TextTable table{.headings = {"clients", "baseline", "candidate", "baseline_tps", "candidate_tps", "ratio",
                               "low", "high", "verdict"},
                  .origin = comparison.simulated ? "simulated" : ""};
  for (const ComparedPair& pair : comparison.pairs) {
    for (const ComparedRow& row : pair.rows) {
      const Interval* interval = interval_of(row);
      table.rows.push_back({std::to_string(row.clients), pair.baseline.name, pair.candidate.name,
                            format_exact(row.baseline), format_exact(row.candidate),
                            row.ratio ? format_exact(row.ratio->value) : "",
                            interval != nullptr ? format_exact(interval->low) : "",
                            interval != nullptr ? format_exact(interval->high) : "", verdict_of(row)});
    }
  }
  return table;
}

Json curve_json(const Curve& curve) {
  const Json peak =
      curve.peak_clients == 0 ? Json() : Json{{"clients", curve.peak_clients}, {"tps", curve.peak_tps}};
  return {{"name", curve.name}, {"peak", peak}, {"stops_scaling", or_null(curve.stops_scaling)}};
}

Json compared_row_json(const ComparedRow& row) {
  const Interval* interval = interval_of(row);
  const std::optional<Interval> range = row.ratio ? row.ratio->model_range : std::nullopt;
  return {{"clients", row.clients},
          {"baseline", or_null(row.baseline)},
          {"candidate", or_null(row.candidate)},
          {"ratio", row.ratio ? Json(row.ratio->value) : Json()},
          {"ci", interval != nullptr ? Json::array({interval->low, interval->high}) : Json()},
          {"paired", row.ratio && row.ratio->paired},
          {"significant", interval != nullptr ? Json(row.ratio->is_significant()) : Json()},
          {"floor", row.ratio ? or_null(row.ratio->floor) : Json()},
          {"model_range", range ? Json::array({range->low, range->high}) : Json()},
          {"steady", !row.ratio || row.ratio->is_steady},
          {"verdict", verdict_of(row)}};
}

Json comparison_json(const Comparison& comparison) {
  Json pairs = Json::array();
  for (const ComparedPair& pair : comparison.pairs) {
    Json rows = Json::array();
    for (const ComparedRow& row : pair.rows) rows.push_back(compared_row_json(row));
    pairs.push_back(
        {{"baseline", curve_json(pair.baseline)}, {"candidate", curve_json(pair.candidate)}, {"rows", rows}});
  }
  return {{"format", "contend-comparison"},
          {"version", 1},
          {"subject", comparison.subject},
          {"simulated", comparison.simulated},
          {"fail_below", or_null(comparison.fail_below)},
          {"regression", !comparison.regressions().empty()},
          {"corrected_for_rows", comparison.tests},
          {"warnings", comparison.warnings},
          {"comparisons", pairs}};
}

}  // namespace

std::string render_comparison(const Comparison& comparison, Format format) {
  if (format == Format::json) return json_page(comparison_json(comparison));
  if (format == Format::csv) return render(all_pairs_table(comparison), format);
  std::vector<TextTable> tables;
  for (const ComparedPair& pair : comparison.pairs) tables.push_back(pair_table(comparison, pair));
  return render(tables, format);
}

}  // namespace contend
