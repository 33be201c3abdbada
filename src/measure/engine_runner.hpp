// Runs a plan's tasks with its subject, on the native machine or on a simulated one.
#pragma once

#include <map>

#include "catalog/run_config.hpp"
#include "host/counters.hpp"
#include "machine/native/host.hpp"
#include "measure/measurement.hpp"
#include "measure/subject.hpp"
#include "runs/execution.hpp"

namespace contend {

// Looks into one run. The machine is a NativeMachine or a SimulatedMachine, as the plan's origin says.
class Probe {
 public:
  virtual ~Probe() = default;

  // Before the subject is built. Returns an observer for each client, or none.
  virtual std::vector<Observer*> attach(Machine& machine, const RunConfig& run, int clients) = 0;

  // At the two ends of the measured window, from outside the tasks. A run of no stated duration must settle
  // before it can have such a window, which doubles its cost.
  virtual bool needs_window() const { return true; }
  virtual void start() {}
  virtual void end() {}

  // Called after the machine has halted, while its arena is still valid.
  virtual void finish(Machine& /*machine*/) {}
};

struct RunOptions {
  std::optional<MachineProfile> profile;  // none: the native machine
  std::shared_ptr<Subject> subject = engine_subject();
  std::map<std::string, RunConfig> columns;  // by name
  Affinity affinity = Affinity::none;
  bool exact = false;                                 // see machine/simulated/ordering.hpp
  std::optional<std::vector<CounterEvent>> counters;  // an empty list for a simulated machine's own
  std::optional<Duration> progress_every;
  std::uint64_t max_effort = 6'000'000;  // in accesses, for a simulated run of no stated duration
};

class EngineRunner final : public Runner {
 public:
  // Refuses a plan that is unsound, or too large for this host.
  EngineRunner(Plan plan, RunOptions options);

  Run run(const Task& task) override { return run(task, nullptr); }
  Run run(const Task& task, Probe* probe);

  // How many simulated runs fit in memory together.
  int max_jobs() const { return max_jobs_; }

 private:
  void check_resources(const RunConfig& column, int clients);
  Run run_on(Machine& machine, const Task& task, RunTiming timing, Probe* probe);
  Run run_native(const Task& task, std::size_t arena_bytes, Probe* probe);

  Plan plan_;
  RunOptions options_;
  std::optional<native::Host> host_;

  int max_jobs_ = 1024;
};

}  // namespace contend
