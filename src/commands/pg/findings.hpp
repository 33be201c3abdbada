// What follows from the runs of real servers, beyond each point's figure.
#pragma once

#include "result/result.hpp"

namespace contend::postgres {

// Adds "wait_events" to each point, "control" if there is one, and "idle_cost" if `idle` was varied. The
// notes say the same in words, so that every table and report carries them.
void add_findings(Result& result);
void add_control(Result& result);
void add_idle_costs(Result& result);

// Undoes add_findings, for a result whose runs are to be joined with others.
void remove_findings(Result& result);

}  // namespace contend::postgres
