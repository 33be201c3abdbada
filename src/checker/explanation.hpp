// Explains a finding in the engine: which locks each task holds and awaits, and the steps that led there.
#pragma once

#include "checker/runner.hpp"

namespace contend::checking {

// Describes the runner's last run, which kept `trace`. Fills in the message, the tasks and the steps.
CheckFinding explain_finding(ScheduleRunner& runner, const Trace& trace, const Outcome& outcome, bool whole);

}  // namespace contend::checking
