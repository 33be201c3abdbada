// The interface through which `sweep` and `profile` meet a kind of code: the engine, subjects or PostgreSQL.
//
// The caller drafts the plan, overrides its defaults with the user's options, has it completed, and passes it
// to run_sweep. It keeps the plan alive until the last run has ended.
#pragma once

#include "runs/execution.hpp"

namespace contend {

class Probe;

// The options that every kind of code takes and reads in its own way, as they were typed.
struct SweepRequest {
  std::optional<std::string> workload;
  std::vector<std::string> assignments;  // the arguments of --set
  std::optional<std::string> counters;   // the empty string chooses the default events
};

// Its destructor ends its processes and removes its temporary files.
class Sweep : public Runner {
 public:
  // Returns a plan with the columns, and with this kind's defaults for the clients and the runs.
  virtual Plan draft() = 0;

  // Fills in what depends on the user's choices. Refuses a plan that is unsound or too large for this host.
  virtual void complete(Plan& plan, const Execution& execution) = 0;

  // Does the costly work that the runs need, such as starting servers. It is left out if none remain.
  virtual void prepare() {}

  // How many runs may execute at once. It is valid once the plan is complete.
  virtual int jobs() const = 0;

  // Whether the runs print their own progress.
  virtual bool reports_progress() const { return false; }

  // Adds what can be measured only after all runs, and saves the result again if that changed it.
  virtual void conclude(Result& /*result*/, const Execution& /*execution*/) {}
};

// A sweep whose runs can be profiled.
class ProbedSweep : public Sweep {
 public:
  virtual Run run_probed(const PlannedRun& planned, Probe& probe) = 0;

  // For a sweep that shares its repeats. The probe is attached to each in turn.
  virtual std::vector<Run> run_repeats_probed(std::span<const PlannedRun> repeats, Probe& probe) {
    return {run_probed(repeats.front(), probe)};
  }
};

// As `execute`. If the runs are not simulated and other processes have disturbed them, a note says so.
Result execute_watching_host(const Plan& plan, Runner& runner, Execution execution);

// Makes the runs of a complete plan that the execution's file does not hold yet.
Result run_sweep(Sweep& sweep, const Plan& plan, Execution execution);

}  // namespace contend
