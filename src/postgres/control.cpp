// How far a build differs from itself, and which differences are larger than that.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "postgres/findings.hpp"
#include "results/statistics.hpp"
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

}  // namespace

void add_control(Result& result) {
  const std::map<int, double> floors = control_floors(result);
  if (floors.empty()) return;
  Json control = {{"floors", Json::array()}, {"beyond", Json::array()}};
  std::vector<std::string> floor_texts;
  for (const auto& [clients, floor] : floors) {
    control["floors"].push_back({{"clients", clients}, {"floor", floor}});
    floor_texts.push_back(fmt::format("{:.1f}% with {}", floor * 100, counted(clients, "client")));
  }
  std::map<std::string, std::vector<int>> beyond;
  for (const Point& point : result.points) {
    const std::optional<Ratio> ratio = ratio_to_baseline(result, point);
    const auto floor = floors.find(point.clients);
    if (!ratio || floor == floors.end()) continue;
    if (ratio->interval->low <= 1 + floor->second && ratio->interval->high >= 1 - floor->second) continue;
    control["beyond"].push_back(
        {{"column", point.column}, {"clients", point.clients}, {"ratio", ratio->value}});
    beyond[point.column].push_back(point.clients);
  }
  result.extra["control"] = control;
  result.add_note(fmt::format("The control's floor, within which a build may differ from itself: {}.",
                              fmt::join(floor_texts, ", ")));
  if (beyond.empty()) result.add_note("No difference is beyond the floor.");
  for (const auto& [column, clients] : beyond) {
    result.add_note(fmt::format("Beyond the floor: {} (clients: {}).", column, fmt::join(clients, ", ")));
  }
}

}  // namespace contend::postgres
