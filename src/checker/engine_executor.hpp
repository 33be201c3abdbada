// Runs one schedule of a case: builds the scenario, runs its tasks, and audits the final state.
#pragma once

#include <optional>
#include <span>

#include "checker/cases.hpp"
#include "checker/search.hpp"
#include "checker/watchdog.hpp"

namespace contend::checking {

class ScenarioExecutor {
 public:
  Outcome run(const Case& checked, std::uint32_t input_seed, Chooser& chooser, Trace* trace = nullptr);

  // The harness of the last run. It is valid until the next run.
  const Harness& harness() const { return *harness_; }
  CheckingMachine& machine() { return machine_; }
  const CheckingMachine& machine() const { return machine_; }

  // See CaseExecutor::work.
  std::uint64_t work() const { return work_; }

 private:
  Outcome play(const ScenarioInfo& scenario);

  std::uint64_t work_ = 0;
  CheckingMachine machine_;
  Watchdog watchdog_{machine_.effort()};
  std::optional<Harness> harness_;
  std::unique_ptr<Scenario> scenario_;
};

class EngineExecutor final : public CaseExecutor {
 public:
  explicit EngineExecutor(std::span<const Case> cases) : cases_(cases) {}

  void select(std::size_t checked, std::vector<Site>* fences) override {
    checked_ = checked;
    executor_.machine().collect_fences(fences);
  }

  Outcome run(std::uint32_t input_seed, Chooser& chooser) override {
    return executor_.run(cases_[checked_], input_seed, chooser);
  }

  const Schedule& schedule() const override { return executor_.machine().schedule(); }
  int steps() const override { return executor_.machine().steps(); }
  bool met_bug() const override { return executor_.machine().met_bug(); }
  std::uint64_t work() const override { return executor_.work(); }

 private:
  std::span<const Case> cases_;
  std::size_t checked_ = 0;
  ScenarioExecutor executor_;
};

SearchResult search(const std::vector<Case>& cases, const CheckRequest& request, Effort effort);

}  // namespace contend::checking
