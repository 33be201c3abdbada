// Runs one schedule of a case: builds the scenario, lets its tasks run, and audits what they leave.
#pragma once

#include <optional>

#include "check/cases.hpp"

namespace contend::checking {

// All that is needed to run a schedule of a case again.
struct Witness {
  std::uint32_t plot;
  Schedule schedule;
};

class Runner {
 public:
  Outcome run(const Case& checked, std::uint32_t plot, Chooser& chooser, Trace* trace = nullptr);

  // Of the last run, and valid until the next.
  const Stage& stage() const { return *stage_; }
  CheckingMachine& machine() { return machine_; }

  // Roughly in proportion to the time that it took, and the same on every host.
  std::uint64_t work();

 private:
  CheckingMachine machine_;
  std::optional<Stage> stage_;
  std::unique_ptr<Scenario> scenario_;
};

}  // namespace contend::checking
