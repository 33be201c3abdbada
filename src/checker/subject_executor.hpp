// Runs one schedule of a subject: restores its initial state, runs its clients, and audits the final state.
#pragma once

#include "checker/check.hpp"
#include "checker/subject_machine.hpp"
#include "checker/watchdog.hpp"
#include "instrument/debug_info.hpp"

namespace contend::checking {

// One subject of a compiled file, as the executors of all threads share it.
struct SubjectCase {
  const instrument::CompiledFile& file;
  const CheckRequest& request;
  std::string name;
  Deadline deadline;
  std::atomic<bool> saw_access = false;  // in a run that came to its end
};

// The number of clients and of their operations follow from the seed and from `--operations`.
void draw_plot(SubjectPlot& plot, std::uint32_t input_seed, const CheckRequest& request);
std::uint32_t plot_sizes(const CheckRequest& request);

// Runs the constructors of a file or of a subject, and throws a Finding if they fail or hang.
void watch_building(ScheduleWatchdog& watchdog, const CheckRequest& request,
                    const std::function<void()>& code);

// Each executor loads its own image of the compiled file, so a thread can have only one executor at a time.
// It throws a Finding if the constructor hangs, and an InputError if the code exceeds a limit.
class SubjectExecutor final : public CaseExecutor {
 public:
  // A `purpose` is for a run that must be the same as in every other executor, also if it passes.
  SubjectExecutor(SubjectCase& checked, std::optional<RunPurpose> purpose);

  Outcome run(std::uint32_t input_seed, Chooser& chooser) override {
    return run(input_seed, chooser, nullptr);
  }
  Outcome run(std::uint32_t input_seed, Chooser& chooser, Trace* trace);

  const Schedule& schedule() const override { return machine_.schedule(); }
  int steps() const override;
  std::uint64_t work() const override { return work_; }
  std::uint64_t schedules_per_input() const override { return tests_every_plot_ ? 32 : 16; }
  std::uint32_t input_sizes() const override { return image_->is_program() ? 1 : plot_sizes(case_.request); }
  int expected_choices() const override { return expected_choices_; }

  void set_purpose(RunPurpose purpose) { purpose_ = purpose; }

  // These describe the last run. The plot has no clients if the subject could not be built.
  const SubjectPlot& plot() const { return plot_; }
  const SubjectMachine& machine() const { return machine_; }
  instrument::DebugInfo& debug_info();

 private:
  bool is_ignored(instrument::CodeAddress code);
  const Outcome& run_plot(RunPurpose purpose, Chooser& chooser, Trace* trace = nullptr);
  void measure_program();
  void find_endless_spins();
  void choose_plot(std::uint32_t input_seed);
  void test_plot();
  bool stalls_one_at_a_time();
  bool sleeps_may_end();

  SubjectCase& case_;
  SubjectMachine machine_;
  ScheduleWatchdog watchdog_;
  std::optional<instrument::Image> image_;
  std::optional<instrument::DebugInfo> debug_info_;
  absl::flat_hash_map<instrument::CodeAddress, bool> ignored_;
  std::optional<std::string> failure_to_build_;
  std::optional<std::uint32_t> input_seed_;
  SubjectPlot plot_;
  RunPurpose purpose_;
  bool tests_every_plot_;  // for whether it is uneven; otherwise only those in which a schedule fails
  bool is_tested_ = false;
  int expected_choices_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace contend::checking
