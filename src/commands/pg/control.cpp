// How far a build differs from itself, and which differences are larger than that.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/pg/findings.hpp"
#include "result/statistics.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

bool is_control(const Point& point) { return point.variants.contains("role"); }

std::optional<Ratio> ratio_to_baseline(const Result& result, const Point& point) {
  const Point* baseline = result.find(result.baseline_of(point.column), point.clients);
  const std::optional<Ratio> ratio = baseline != nullptr ? ratio_of(point, *baseline, true) : std::nullopt;
  return ratio && ratio->interval ? ratio : std::nullopt;
}

// Two servers of one build differ for as long as they run, by where their memory happens to lie, and no
// number of slices averages that out. The floor at a client count is as far as a control's interval reaches
// from 1 there, and at least the largest difference that a control showed anywhere.
std::map<int, double> control_floors(const Result& result) {
  std::map<int, double> floors;
  double largest = 0;
  for (const Point& point : result.points) {
    const std::optional<Ratio> ratio = is_control(point) ? ratio_to_baseline(result, point) : std::nullopt;
    if (!ratio) continue;
    floors[point.clients] =
        std::max({floors[point.clients], ratio->interval->high - 1, 1 - ratio->interval->low});
    largest = std::max(largest, std::abs(ratio->value - 1));
  }
  for (auto& entry : floors) entry.second = std::max(entry.second, largest);
  return floors;
}

using ClientsByColumn = std::map<std::string, std::vector<int>>;

void add_floor_notes(Result& result, const char* verdict, const ClientsByColumn& points) {
  for (const auto& [column, clients] : points) {
    result.add_note(fmt::format("{}: {} (clients: {}).", verdict, column, fmt::join(clients, ", ")));
  }
}

}  // namespace

void add_control(Result& result) {
  if (std::ranges::none_of(result.points, is_control)) return;
  const std::map<int, double> floors = control_floors(result);
  if (floors.empty()) {
    result.add_note("The control has too few sound runs to give a floor, so no difference could be judged.");
    return;
  }
  Json control = {{"floors", Json::array()}, {"beyond", Json::array()}, {"unjudged", Json::array()}};
  std::vector<std::string> floor_texts;
  for (const auto& [clients, floor] : floors) {
    control["floors"].push_back({{"clients", clients}, {"floor", floor}});
    floor_texts.push_back(fmt::format("{:.1f}% with {}", floor * 100, counted(clients, "client")));
  }
  ClientsByColumn beyond;
  ClientsByColumn unjudged;
  bool any_within = false;
  for (const Point& point : result.points) {
    if (is_control(point) || result.baseline_of(point.column).empty()) continue;
    const std::optional<Ratio> ratio = ratio_to_baseline(result, point);
    const auto floor = floors.find(point.clients);
    if (!ratio || floor == floors.end()) {
      control["unjudged"].push_back({{"column", point.column}, {"clients", point.clients}});
      unjudged[point.column].push_back(point.clients);
    } else if (ratio->interval->low > 1 + floor->second || ratio->interval->high < 1 - floor->second) {
      control["beyond"].push_back(
          {{"column", point.column}, {"clients", point.clients}, {"ratio", ratio->value}});
      beyond[point.column].push_back(point.clients);
    } else {
      any_within = true;
    }
  }
  result.extra["control"] = control;
  result.add_note(fmt::format("The control's floor, within which a build may differ from itself: {}.",
                              fmt::join(floor_texts, ", ")));
  add_floor_notes(result, "Beyond the floor", beyond);
  add_floor_notes(result, "Could not be judged, for lack of sound runs", unjudged);
  if (!beyond.empty()) return;
  if (unjudged.empty()) {
    result.add_note("No difference is beyond the floor.");
  } else if (any_within) {
    result.add_note("The other differences are within the floor.");
  }
}

}  // namespace contend::postgres
