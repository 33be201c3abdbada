#include "profiler/reruns.hpp"

#include <algorithm>

#include "result/verdicts.hpp"

namespace contend::profiler {

Plan plan_of_reruns(const Profile& profile, const Plan& profiled) {
  constexpr int kRepeats = 3;
  Plan plan = profiled;
  plan.columns = {*std::ranges::find(profiled.columns, profile.variant, &Column::name)};
  plan.columns.front().baseline.clear();
  plan.clients = {profile.clients};
  plan.repeats = kRepeats;
  plan.stat = "mean";
  return plan;
}

void add_rerun(Plan& plan, const std::string& name) {
  Column column = plan.columns.front();
  column.baseline = std::exchange(column.name, name);
  plan.columns.push_back(std::move(column));
}

std::map<std::string, Gain> measure_gains(const Plan& plan, Runner& runner, int jobs,
                                          const std::string& label) {
  if (plan.columns.size() == 1) return {};
  const Result result = execute(plan, runner, {.jobs = jobs, .progress_label = label});
  const ResultRatios ratios(result);
  std::map<std::string, Gain> gains;
  for (const Point& point : result.points) {
    if (const std::optional<JudgedRatio> ratio = ratios.of(point))
      gains[point.column] = {ratio->value, ratio->interval, ratio->model_range, ratio->is_significant()};
  }
  return gains;
}

}  // namespace contend::profiler
