// Explains a finding in the engine: which locks each task holds and awaits, and the steps that led there.
#pragma once

#include "checker/engine_executor.hpp"

namespace contend::checking {

// Describes the executor's last run, which kept `trace`. Fills in the message, the tasks and the steps.
CheckFinding explain_finding(ScenarioExecutor& executor, const Trace& trace, const Outcome& outcome,
                             bool whole);

}  // namespace contend::checking
