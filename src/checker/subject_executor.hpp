// Runs one schedule of a subject: restores its initial state, runs its clients, and audits the final state.
#pragma once

#include "checker/case_executor.hpp"
#include "checker/subject_machine.hpp"

namespace contend::checking {

// Each executor loads its own image of the compiled file, so a thread can have only one executor at a time.
class SubjectExecutor final : public CaseExecutor {
 public:
  SubjectExecutor(const instrument::CompiledFile& file, const std::string& name);

  Outcome run(std::uint32_t input_seed, Chooser& chooser) override {
    return run(input_seed, chooser, nullptr);
  }
  Outcome run(std::uint32_t input_seed, Chooser& chooser, SubjectTrace* trace);

  const Schedule& schedule() const override { return machine_->schedule(); }
  int steps() const override;
  std::uint64_t work() const override { return work_; }

  // More than the default, because each new plot first costs a few runs to find out whether it is uneven.
  std::uint64_t schedules_per_input() const override { return 32; }

  void set_purpose(RunPurpose purpose) { purpose_ = purpose; }

  // These describe the last run. The plot has no clients if the subject could not be built.
  const SubjectPlot& plot() const { return plot_; }
  const SubjectMachine& machine() const { return *machine_; }
  instrument::Image& image() { return image_; }
  const abi::Definition& definition() const { return definition_; }
  const void* object() const { return object_; }

 private:
  Outcome run_plot(RunPurpose purpose, Chooser& chooser, SubjectTrace* trace = nullptr);
  void find_endless_spins();
  void choose_plot(std::uint32_t input_seed);
  bool stalls_one_at_a_time();
  bool sleeps_may_end();

  instrument::Image image_;
  const abi::Definition& definition_;
  void* object_ = nullptr;
  std::optional<std::string> failure_to_build_;
  std::optional<SubjectMachine> machine_;
  SubjectPlot plot_;
  RunPurpose purpose_ = RunPurpose::check;
  std::uint64_t work_ = 0;
};

}  // namespace contend::checking
