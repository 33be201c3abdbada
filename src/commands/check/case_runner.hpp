// What the search and the shrinking of a finding need from whatever runs schedules, be it the engine or a
// subject.
#pragma once

#include <optional>

#include "machine/checking/checking_machine.hpp"

namespace contend::checking {

// All that is needed to run a schedule of a case again.
struct Witness {
  std::uint32_t input_seed;
  Schedule schedule;
};

class CaseRunner {
 public:
  virtual ~CaseRunner() = default;

  // Chooses the case of the following runs, which is the first until then. If `fences` is not null, each line
  // that orders memory is added to it once.
  virtual void select(std::size_t /*checked*/, std::vector<Site>* /*fences*/) {}

  virtual Outcome run(std::uint32_t input_seed, Chooser& chooser) = 0;
  Outcome replay(const Witness& witness);

  // Nothing if the run passes.
  std::optional<Witness> attempt(std::uint32_t input_seed, Chooser& chooser);

  // Of the last run.
  virtual const Schedule& schedule() const = 0;
  virtual int steps() const = 0;
  virtual bool met_bug() const { return false; }

  // Of all runs so far: roughly in proportion to the time that they took, and the same on every host.
  virtual std::uint64_t work() const = 0;

  // How many random schedules are tried with one input seed before the next is drawn.
  virtual std::uint64_t schedules_per_input() const { return 8; }
};

}  // namespace contend::checking
