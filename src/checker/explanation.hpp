// Explains a finding: what each task is doing, and the steps that led there.
#pragma once

#include "checker/check.hpp"
#include "machine/checking/scheduler.hpp"

namespace contend::checking {

// How one kind of code is named in a finding.
class TraceNames {
 public:
  virtual ~TraceNames() = default;

  // Such as "my_lock.hpp:17" and "Queue.head".
  virtual std::string line_of(const void* code) = 0;
  virtual std::string place(const void* address) = 0;

  // Such as "&Queue.nodes[2]", or nothing if the value is no pointer to a known place.
  virtual std::optional<std::string> pointer(std::uint64_t /*value*/) { return std::nullopt; }

  // Fills in the task's role, and the locks that it holds and awaits, if the code announces its locks.
  virtual void describe(TaskId task, CheckFinding::TaskSummary& summary) = 0;
  virtual bool knows_locks() const = 0;
};

// Describes the scheduler's last run, which kept `trace`. Fills in the message, the tasks and the steps.
CheckFinding explain_finding(const Scheduler& scheduler, const Trace& trace, const Outcome& outcome,
                             TraceNames& names, bool whole);

}  // namespace contend::checking
