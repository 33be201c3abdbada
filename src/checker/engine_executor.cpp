#include "checker/engine_executor.hpp"

#include "engine/audit.hpp"

namespace contend::checking {

Outcome EngineExecutor::run(std::uint32_t input_seed, Chooser& chooser, Trace* trace) {
  const Case& checked = cases_[checked_];
  scenario_.reset();
  machine_.begin(chooser, checked.faults, trace);
  harness_.emplace(machine_, checked.config(input_seed), input_seed);
  Outcome outcome =
      watchdog_.watch(ScheduleWatchdog::usual_patience(), [&] { return play(*checked.scenario); });
  constexpr std::uint64_t kBuilding = 100;
  work_ += kBuilding + machine_.steps() + machine_.plain_accesses() / 4 + machine_.arena().used() / 512;
  if (!watchdog_.has_fired()) return outcome;
  work_ += ScheduleWatchdog::kWorkOfHang;
  return ScheduleWatchdog::hang();
}

Outcome EngineExecutor::play(const ScenarioInfo& scenario) {
  try {
    scenario_ = scenario.make(*harness_);
  } catch (const Finding& finding) {
    return {Verdict::invariant, fmt::format("while the engine was built: {}", finding.what())};
  }
  if (machine_.run_for(Duration::max()) != Machine::State::finished) return machine_.outcome();
  try {
    const int surplus = machine_.unconsumed_posts() - harness_->stray_posts;
    audit_that(surplus == 0, "the semaphores are out of balance by {:+} posts", surplus);
    scenario_->audit();
  } catch (const Finding& finding) {
    return {.verdict = Verdict::invariant,
            .message = fmt::format("at rest: {}", finding.what()),
            .at_rest = true};
  }
  return {};
}

SearchResult search(const std::vector<Case>& cases, const CheckRequest& request, Effort effort) {
  std::vector<SearchedCase> searched;
  for (const Case& checked : cases)
    searched.push_back({checked.scenario->name + checked.label(), checked.share});
  return search(
      searched, [&] { return std::make_unique<EngineExecutor>(cases); }, request, effort);
}

}  // namespace contend::checking
