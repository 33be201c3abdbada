// Names the addresses and values in a subject's trace, in words that do not depend on where it was loaded.
#pragma once

#include "checker/explanation.hpp"
#include "checker/subject_executor.hpp"

namespace contend::checking {

class SubjectNames final : public TraceNames {
 public:
  SubjectNames(SubjectExecutor& executor, const Trace& trace) : executor_(executor), trace_(trace) {}

  std::string line_of(const void* code) override { return executor_.debug_info().line_of(code); }

  // Such as "Queue.head", "block2+8" or "A's stack-96". Heap blocks are numbered as they are first named.
  std::string place(const void* address) override {
    return known_place(address).value_or("memory outside the subject");
  }

  std::optional<std::string> pointer(std::uint64_t value) override;
  void describe(TaskId task, CheckFinding::TaskSummary& summary) override;
  bool knows_locks() const override { return false; }

  // Says where the blocks that `text` names were allocated. Empty if it names none.
  std::string legend(const std::string& text);

 private:
  std::optional<std::string> known_place(const void* address);

  SubjectExecutor& executor_;
  const Trace& trace_;
  std::vector<const instrument::Heap::Block*> blocks_;
};

}  // namespace contend::checking
