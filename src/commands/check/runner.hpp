// Runs one schedule of a case: builds the scenario, lets its tasks run, and audits what they leave.
#pragma once

#include <optional>

#include "commands/check/cases.hpp"

namespace contend::checking {

// All that is needed to run a schedule of a case again.
struct Witness {
  std::uint32_t input_seed;
  Schedule schedule;
};

class ScheduleRunner {
 public:
  Outcome run(const Case& checked, std::uint32_t input_seed, Chooser& chooser, Trace* trace = nullptr);
  Outcome replay(const Case& checked, const Witness& witness);

  // Nothing if the run passes.
  std::optional<Witness> attempt(const Case& checked, std::uint32_t input_seed, Chooser& chooser);

  // Of the last run, and valid until the next.
  const Harness& harness() const { return *harness_; }
  CheckingMachine& machine() { return machine_; }

  // Of all runs so far: roughly in proportion to the time that they took, and the same on every host.
  std::uint64_t work() const { return work_; }

 private:
  Outcome play(const ScenarioInfo& scenario);

  std::uint64_t work_ = 0;
  CheckingMachine machine_;
  std::optional<Harness> harness_;
  std::unique_ptr<Scenario> scenario_;
};

}  // namespace contend::checking
