#include "checker/case_runner.hpp"

#include "checker/choosers.hpp"

namespace contend::checking {

Outcome CaseRunner::replay(const Witness& witness) {
  Scripted chooser(witness.schedule);
  return run(witness.input_seed, chooser);
}

std::optional<Witness> CaseRunner::attempt(std::uint32_t input_seed, Chooser& chooser) {
  if (run(input_seed, chooser).verdict == Verdict::ok) return std::nullopt;
  return Witness{input_seed, schedule()};
}

}  // namespace contend::checking
