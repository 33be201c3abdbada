// Finds what matters in the trace of a deadlock.
#pragma once

#include <set>

#include "machine/checking/trace.hpp"

namespace contend::checking {

struct Relevance {
  Bits bystanders = 0;              // the tasks that play no part
  std::set<const Event*> decisive;  // the accesses to the words that the stuck tasks wait on
};

// The lock or the word that the task sleeps on, or else the words that it has been spinning on.
std::vector<const void*> awaited_words(const Trace& trace, TaskId task);

// `events` are the events of the trace that may be shown, and `stuck` are the tasks that did not finish.
Relevance relevance_to_stuck_tasks(const Trace& trace, const std::vector<const Event*>& events, Bits stuck);

}  // namespace contend::checking
