// The interface through which searching and shrinking run schedules, of the engine or of a subject.
#pragma once

#include <optional>

#include "machine/checking/checking_machine.hpp"

namespace contend::checking {

// All that is needed to run a schedule of a case again.
struct Witness {
  std::uint32_t input_seed;
  Schedule schedule;
};

class CaseExecutor {
 public:
  virtual ~CaseExecutor() = default;

  // Selects the case for the following runs; initially it is the first. If `fences` is not null, the runs add
  // to it each source line that orders memory, once.
  virtual void select(std::size_t /*checked*/, std::vector<Site>* /*fences*/) {}

  virtual Outcome run(std::uint32_t input_seed, Chooser& chooser) = 0;
  Outcome replay(const Witness& witness);

  // Runs one schedule, and returns its witness if it fails.
  std::optional<Witness> attempt(std::uint32_t input_seed, Chooser& chooser);

  // These describe the last run.
  virtual const Schedule& schedule() const = 0;
  virtual int steps() const = 0;
  virtual bool met_bug() const { return false; }

  // The cost of all runs so far. It is roughly proportional to their time, but the same on every host.
  virtual std::uint64_t work() const = 0;

  // How many random schedules are tried with one input seed before the next is drawn.
  virtual std::uint64_t schedules_per_input() const { return 8; }
};

}  // namespace contend::checking
