#include "checker/case_executor.hpp"

#include "checker/choosers.hpp"

namespace contend::checking {

Outcome CaseExecutor::replay(const Witness& witness) {
  Scripted chooser(witness.schedule);
  return run(witness.input_seed, chooser);
}

std::optional<Witness> CaseExecutor::attempt(std::uint32_t input_seed, Chooser& chooser) {
  if (run(input_seed, chooser).verdict == Verdict::ok) return std::nullopt;
  return Witness{input_seed, schedule()};
}

}  // namespace contend::checking
