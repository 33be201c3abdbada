#include "engine/testing/scenario.hpp"

#include <algorithm>
#include <tuple>

namespace contend::checking {

std::vector<ScenarioInfo>& scenarios() {
  static std::vector<ScenarioInfo> list;
  return list;
}

bool ScenarioInfo::is_for(std::string_view axis) const {
  return axes.empty() || std::ranges::count(axes, axis) > 0;
}

void add_scenario(ScenarioInfo info) {
  const auto rank = [](const ScenarioInfo& scenario) {
    return std::tuple(scenario.axes.empty(), scenario.axes.size(), scenario.touches.size(), scenario.share,
                      scenario.name);
  };
  const auto place = std::find_if(scenarios().begin(), scenarios().end(),
                                  [&](const ScenarioInfo& other) { return rank(info) < rank(other); });
  scenarios().insert(place, std::move(info));
}

}  // namespace contend::checking
