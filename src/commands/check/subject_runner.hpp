// Runs one schedule of a subject: puts it back as it was built, lets its clients run, and audits what they
// leave.
#pragma once

#include "commands/check/case_runner.hpp"
#include "subjects/checking/subject_machine.hpp"

namespace contend::checking {

// It has an image of its own, so a thread can have only one at a time.
class SubjectRunner final : public CaseRunner {
 public:
  SubjectRunner(const subjects::CompiledFile& file, const std::string& name);

  Outcome run(std::uint32_t input_seed, Chooser& chooser) override {
    return run(input_seed, chooser, nullptr);
  }
  Outcome run(std::uint32_t input_seed, Chooser& chooser, SubjectTrace* trace);

  const Schedule& schedule() const override { return machine_->schedule(); }
  int steps() const override;
  std::uint64_t work() const override { return work_; }

  // Each new plot is first run a few times to see whether it is uneven.
  std::uint64_t schedules_per_input() const override { return 32; }

  void set_purpose(RunPurpose purpose) { purpose_ = purpose; }

  // Of the last run. The plot has no clients if the subject could not be built.
  const SubjectPlot& plot() const { return plot_; }
  const SubjectMachine& machine() const { return *machine_; }
  subjects::Image& image() { return image_; }
  const abi::Definition& definition() const { return definition_; }
  const void* object() const { return object_; }

 private:
  Outcome run_plot(RunPurpose purpose, Chooser& chooser, SubjectTrace* trace = nullptr);
  void find_endless_spins();
  void choose_plot(std::uint32_t input_seed);
  bool stalls_one_at_a_time();
  bool sleeps_may_end();

  subjects::Image image_;
  const abi::Definition& definition_;
  void* object_ = nullptr;
  std::optional<std::string> failure_to_build_;
  std::optional<SubjectMachine> machine_;
  SubjectPlot plot_;
  RunPurpose purpose_ = RunPurpose::check;
  std::uint64_t work_ = 0;
};

}  // namespace contend::checking
