// Explains a finding in a subject: what each client is doing, and the steps that led there.
#pragma once

#include "checker/check.hpp"
#include "checker/subject_places.hpp"

namespace contend::checking {

// Describes the executor's last run, which kept `trace`. Fills in the message, the tasks and the steps.
CheckFinding explain_subject_finding(const SubjectExecutor& executor, SubjectPlaces& places,
                                     const SubjectTrace& trace, const Outcome& outcome, bool whole);

}  // namespace contend::checking
