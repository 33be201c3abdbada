// Names the lines, the data and the locks in a trace of the engine.
#pragma once

#include "checker/engine_executor.hpp"
#include "checker/explanation.hpp"

namespace contend::checking {

class EngineNames final : public TraceNames {
 public:
  EngineNames(const Harness& harness, const Trace& trace) : harness_(harness), trace_(trace) {}

  std::string line_of(const void* code) override { return source_of(site_of(code)); }
  std::string place(const void* address) override { return harness_.machine.arena().describe(address); }
  void describe(TaskId task, CheckFinding::TaskSummary& summary) override;
  bool knows_locks() const override { return true; }

 private:
  std::string lock_name(LockRef lock);
  std::string mode_text(TaskId task, LockRef lock) const;
  std::string holders_text(LockRef lock) const;

  const Harness& harness_;
  const Trace& trace_;
};

}  // namespace contend::checking
