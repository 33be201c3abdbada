// Finds what matters in the trace of a deadlock of the engine.
#pragma once

#include <set>

#include "machine/checking/trace.hpp"

namespace contend::checking {

struct Relevance {
  Bits bystanders = 0;              // the tasks that play no part
  std::set<const Event*> decisive;  // the accesses to the words that the stuck tasks wait on
};

// `events` are the events of the trace that may be shown, and `stuck` are the tasks that did not finish.
Relevance relevance_to_stuck_tasks(const Trace& trace, const std::vector<const Event*>& events, Bits stuck);

}  // namespace contend::checking
