// Says in a sentence or two what a result shows. A difference is claimed only if it is significant, or with
// the warning that it has no interval. Nothing is claimed of a run that did not settle.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"
#include "view/report.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxColumnsDescribed = 3;

struct RatioAt {
  int clients;
  JudgedRatio ratio;
};

struct ComparedColumn {
  std::string name;
  std::string baseline;
  std::vector<RatioAt> ratios;  // the lowest first
  bool is_control = false;
};

std::vector<ComparedColumn> compared_columns(const Result& result) {
  const ResultRatios ratios(result);
  const std::vector<int> counts = result.client_counts();
  std::vector<ComparedColumn> columns;
  for (const std::string& name : result.columns) {
    ComparedColumn column{name, result.baseline_of(name)};
    for (const int clients : counts) {
      const Point* point = ratios.find(name, clients);
      if (point == nullptr) continue;
      column.is_control = is_control(*point);
      if (const auto ratio = ratios.of(*point); ratio && ratio->is_steady)
        column.ratios.push_back({clients, *ratio});
    }
    std::ranges::stable_sort(column.ratios, {}, [](const RatioAt& at) { return at.ratio.value; });
    if (!column.ratios.empty()) columns.push_back(std::move(column));
  }
  // A control only measures the noise, so it is no finding unless nothing else was compared.
  if (!std::ranges::all_of(columns, &ComparedColumn::is_control))
    std::erase_if(columns, [](const ComparedColumn& column) { return column.is_control; });
  return columns;
}

bool has_interval(const RatioAt& at) { return at.ratio.interval.has_value(); }

// The lowest first.
std::vector<RatioAt> differences_of(const ComparedColumn& column) {
  std::vector<RatioAt> differences = column.ratios;
  std::erase_if(differences, [](const RatioAt& at) {
    if (at.ratio.is_within_model_error()) return true;
    return has_interval(at) ? !at.ratio.is_significant() : std::abs(at.ratio.value - 1) < 0.005;
  });
  return differences;
}

// Of many columns, those with the largest gain and the largest loss. The gain of an unsafe variant does not
// hide the largest one that can be had. If nothing differs, it is the column with the highest ratio.
std::vector<ComparedColumn> leading_columns(const std::vector<ComparedColumn>& columns) {
  if (columns.size() <= kMaxColumnsDescribed) return columns;
  const auto gain = [](const ComparedColumn& column) {
    const std::vector<RatioAt> differences = differences_of(column);
    return differences.empty() ? 1 : differences.back().ratio.value;
  };
  const auto safe_gain = [&](const ComparedColumn& column) {
    return column.name.find(kUnsafeMark) == std::string::npos ? gain(column) : 1;
  };
  const auto inverse_loss = [](const ComparedColumn& column) {
    const std::vector<RatioAt> differences = differences_of(column);
    return differences.empty() ? 1 : 1 / differences.front().ratio.value;
  };
  std::vector<ComparedColumn> leading;
  const auto add_largest = [&](const auto& size_of) {
    const ComparedColumn& column = *std::ranges::max_element(columns, {}, size_of);
    if (size_of(column) > 1 && std::ranges::count(leading, column.name, &ComparedColumn::name) == 0)
      leading.push_back(column);
  };
  add_largest(safe_gain);
  add_largest(gain);
  add_largest(inverse_loss);
  if (!leading.empty()) return leading;
  return {*std::ranges::max_element(
      columns, {}, [](const ComparedColumn& column) { return column.ratios.back().ratio.value; })};
}

std::string describe_ratio(const RatioAt& at, const std::string& baseline) {
  const std::optional<Interval>& interval = at.ratio.model_range ? at.ratio.model_range : at.ratio.interval;
  return fmt::format(
      "{:.2f}× the throughput of {} at {}{}", at.ratio.value, baseline, counted(at.clients, "client"),
      interval ? fmt::format(" ({} {:.2f}–{:.2f})", at.ratio.model_range ? "model range" : "95% interval",
                             interval->low, interval->high)
               : "");
}

std::string describe_column(const ComparedColumn& column) {
  const auto any = [&](const auto& test) { return std::ranges::any_of(column.ratios, test); };
  const std::vector<RatioAt> differences = differences_of(column);
  if (differences.empty()) {
    const bool is_unjudged = any(
        [](const RatioAt& at) { return has_interval(at) && at.ratio.verdict == RatioVerdict::cannot_tell; });
    return fmt::format("{} {} {}", column.name,
                       is_unjudged                               ? "could not be judged against"
                       : column.ratios.front().ratio.model_range ? "is within the model's range of"
                       : any(has_interval)                       ? "is within the noise of"
                                                                 : "is level with",
                       column.baseline);
  }
  const RatioAt& worst = differences.front();
  const RatioAt& best = differences.back();
  if (best.ratio.value < 1) return column.name + " falls to " + describe_ratio(worst, column.baseline);
  const std::string gain = column.name + " reaches " + describe_ratio(best, column.baseline);
  if (worst.ratio.value >= 1) return gain;
  return fmt::format("{} but {:.2f}× at {}", gain, worst.ratio.value, counted(worst.clients, "client"));
}

}  // namespace

std::pair<std::string, std::string> summarize_in_words(const Result& result) {
  if (std::ranges::none_of(result.points, [](const Point& point) { return point.tps.has_value(); }))
    return {"The file holds no throughput.", ""};
  const auto settled = [](const Point& point) {
    return point.first_unsteady() == nullptr ? point.tps : std::nullopt;
  };
  const auto peak = std::ranges::max_element(result.points, {}, settled);
  if (!settled(*peak)) return {"No run settled, so there is no finding.", ""};
  std::vector<std::string> clauses;
  bool lacks_intervals = false;
  for (const ComparedColumn& column : leading_columns(compared_columns(result))) {
    clauses.push_back(describe_column(column));
    lacks_intervals |= std::ranges::none_of(column.ratios, has_interval);
  }
  ThroughputFormat format;
  format.include(peak->tps);
  const std::string highest =
      fmt::format("highest throughput is {} {}, from {} at {}.{}", format(peak->tps), throughput_unit(result),
                  peak->column, counted(peak->clients, "client"),
                  describe_unsteady(result) ? " This leaves out the points that did not settle." : "");
  const std::string opening = result.is_simulated() ? "In simulation, " : "";
  if (clauses.empty()) return {opening + (opening.empty() ? "The " : "the ") + highest, ""};
  return {
      fmt::format("{}{}.", opening, fmt::join(clauses, "; ")),
      "The " + highest +
          (lacks_intervals ? " Without repeated runs, a small difference cannot be told from noise." : "")};
}

}  // namespace contend
