// Runs one schedule of a case: builds the scenario, runs its tasks, and audits the final state.
#pragma once

#include <optional>
#include <span>

#include "checker/cases.hpp"
#include "checker/search.hpp"
#include "checker/watchdog.hpp"

namespace contend::checking {

class EngineExecutor final : public CaseExecutor {
 public:
  explicit EngineExecutor(std::span<const Case> cases) : cases_(cases) {}

  void select(std::size_t checked, std::vector<Site>* fences) override {
    checked_ = checked;
    machine_.collect_fences(fences);
  }

  Outcome run(std::uint32_t input_seed, Chooser& chooser) override {
    return run(input_seed, chooser, nullptr);
  }
  Outcome run(std::uint32_t input_seed, Chooser& chooser, Trace* trace);

  const Schedule& schedule() const override { return machine_.schedule(); }
  int steps() const override { return machine_.steps(); }
  bool met_bug() const override { return machine_.met_bug(); }
  std::uint64_t work() const override { return work_; }

  // The harness of the last run. It is valid until the next run.
  const Harness& harness() const { return *harness_; }

 private:
  Outcome play(const ScenarioInfo& scenario);

  std::span<const Case> cases_;
  std::size_t checked_ = 0;
  std::uint64_t work_ = 0;
  CheckingMachine machine_;
  ScheduleWatchdog watchdog_{machine_.effort()};
  std::optional<Harness> harness_;
  std::unique_ptr<Scenario> scenario_;
};

SearchResult search(const std::vector<Case>& cases, const CheckRequest& request, Effort effort);

}  // namespace contend::checking
