// Runs one schedule of a case: builds the scenario, runs its tasks, and audits the final state.
#pragma once

#include <optional>
#include <span>

#include "checker/case_runner.hpp"
#include "checker/cases.hpp"

namespace contend::checking {

class ScheduleRunner {
 public:
  Outcome run(const Case& checked, std::uint32_t input_seed, Chooser& chooser, Trace* trace = nullptr);

  // The harness of the last run. It is valid until the next run.
  const Harness& harness() const { return *harness_; }
  CheckingMachine& machine() { return machine_; }
  const CheckingMachine& machine() const { return machine_; }

  // See CaseRunner::work.
  std::uint64_t work() const { return work_; }

 private:
  Outcome play(const ScenarioInfo& scenario);

  std::uint64_t work_ = 0;
  CheckingMachine machine_;
  std::optional<Harness> harness_;
  std::unique_ptr<Scenario> scenario_;
};

class EngineCaseRunner final : public CaseRunner {
 public:
  explicit EngineCaseRunner(std::span<const Case> cases) : cases_(cases) {}

  void select(std::size_t checked, std::vector<Site>* fences) override {
    checked_ = checked;
    runner_.machine().collect_fences(fences);
  }

  Outcome run(std::uint32_t input_seed, Chooser& chooser) override {
    return runner_.run(cases_[checked_], input_seed, chooser);
  }

  const Schedule& schedule() const override { return runner_.machine().schedule(); }
  int steps() const override { return runner_.machine().steps(); }
  bool met_bug() const override { return runner_.machine().met_bug(); }
  std::uint64_t work() const override { return runner_.work(); }

 private:
  std::span<const Case> cases_;
  std::size_t checked_ = 0;
  ScheduleRunner runner_;
};

}  // namespace contend::checking
