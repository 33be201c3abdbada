// Makes a plan's runs with its subject, on the native machine or on a simulated one.
#pragma once

#include <map>

#include "catalog/run_config.hpp"
#include "host/counters.hpp"
#include "machine/native/host.hpp"
#include "measure/measurement.hpp"
#include "measure/probe.hpp"
#include "measure/subject.hpp"
#include "runs/execution.hpp"

namespace contend {

// A simulated point of no stated duration has this many repeats by default, and no more share one start.
inline constexpr int kSharedRepeats = 5;

struct RunOptions {
  std::optional<MachineProfile> profile;  // none: the native machine
  std::shared_ptr<Subject> subject = engine_subject();
  std::map<std::string, RunConfig> columns;  // by name
  Affinity affinity = Affinity::none;
  bool exact = false;                                 // see machine/simulated/ordering.hpp
  std::optional<std::vector<CounterEvent>> counters;  // an empty list for a simulated machine's own
  std::optional<Duration> progress_every;
  std::uint64_t effort_of_repeat = 5'000'000;  // see budget_for() in engine_runner.cpp
};

class EngineRunner final : public Runner {
 public:
  // Refuses a plan that is unsound, or too large for this host.
  EngineRunner(Plan plan, RunOptions options);

  Run run(const PlannedRun& planned) override { return run(planned, nullptr); }
  Run run(const PlannedRun& planned, Probe* probe);

  bool shares_repeats() const override { return options_.profile && !plan_.duration; }
  std::vector<Run> run_repeats(std::span<const PlannedRun> repeats) override;

  // How many simulated runs fit in memory together.
  int max_jobs() const { return max_jobs_; }

 private:
  void check_resources(const RunConfig& column, int clients);
  std::vector<Run> simulate(const PlannedRun& planned, int repeats, Probe* probe);
  std::vector<Run> run_on(Machine& machine, const PlannedRun& planned, RunTiming timing, Probe* probe);
  Run run_native(const PlannedRun& planned, Probe* probe);

  Plan plan_;
  RunOptions options_;
  std::optional<native::Host> host_;

  int max_jobs_ = 1024;
};

}  // namespace contend
