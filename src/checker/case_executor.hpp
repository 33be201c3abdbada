// The interface through which searching and shrinking run schedules, whatever code they are of.
#pragma once

#include <optional>

#include "checker/choosers.hpp"
#include "machine/access.hpp"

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

  Outcome replay(const Witness& witness) {
    Scripted chooser(witness.schedule);
    return run(witness.input_seed, chooser);
  }

  // Runs one schedule, and returns its witness if it fails.
  std::optional<Witness> attempt(std::uint32_t input_seed, Chooser& chooser) {
    if (run(input_seed, chooser).verdict == Verdict::ok) return std::nullopt;
    return Witness{input_seed, schedule()};
  }

  // These describe the last run.
  virtual const Schedule& schedule() const = 0;
  virtual int steps() const = 0;
  virtual bool met_bug() const { return false; }

  // The cost of all runs so far. A unit stands for about 40 ns, but the count is the same on every host.
  virtual std::uint64_t work() const = 0;

  // How many random schedules are tried with one input seed before the next is drawn.
  virtual std::uint64_t schedules_per_input() const { return 8; }

  // The number of choices of who runs in a typical run, or 0 if each input must first be run to find out.
  virtual int expected_choices() const { return 0; }

  // The seeds from K * Sampler::kInputSeeds on make inputs of size K, and a larger one takes longer to run. A
  // random search gives three quarters of its work to size 0, and shares the rest among the other sizes.
  virtual std::uint32_t input_sizes() const { return 1; }
};

}  // namespace contend::checking
