// How the profiler looks into one run, whatever code it runs.
#pragma once

#include <optional>
#include <vector>

#include "engine/common/config.hpp"
#include "machine/control.hpp"
#include "machine/simulated/line_observer.hpp"
#include "machine/simulated/parameters.hpp"

namespace contend {

namespace profiler {
struct Profile;
}

struct ProbedRun {
  int clients;
  const MachineParameters* parameters;         // null on the native machine
  std::optional<EngineConfig> engine{};        // empty unless the run is of the engine
  simulated::LineNames* line_names = nullptr;  // if the arena itself has no names
};

class Probe {
 public:
  virtual ~Probe() = default;

  // Called before the trial is built. Returns an observer for each client, or none. The machine is a
  // SimulatedMachine if the run has parameters, and otherwise a NativeMachine.
  virtual std::vector<Observer*> attach(Machine& machine, const ProbedRun& run) = 0;

  // At the two ends of the measured window, from outside the tasks. A run of no stated duration must settle
  // before it can have such a window, which doubles its cost. Real PostgreSQL avoids that by calling `start`
  // for each window that it tries, and only the last counts.
  virtual bool needs_window() const { return true; }
  virtual void start() {}
  virtual void end() {}

  // Called after the machine has halted, while its arena is still valid.
  virtual void finish(Machine& /*machine*/) {}

  // Null unless it makes a profile. The code that runs may tell it of accesses that the machine does not see,
  // and may add to the profile once it is finished.
  virtual simulated::LineObserver* line_observer() { return nullptr; }
  virtual profiler::Profile* profile() { return nullptr; }
};

}  // namespace contend
