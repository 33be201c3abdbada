// The simulated machine: tasks are fibers in virtual time, on a model of cache lines, cores and run queues.
// It knows addresses and tasks, and nothing of what they are for. The same seed gives the same run.
#pragma once

#include <memory>

#include "machine/affinity.hpp"
#include "machine/control.hpp"
#include "machine/simulated/line_observer.hpp"
#include "machine/simulated/parameters.hpp"

namespace contend::simulated {

struct Simulation;

class SimulatedMachine final : public Machine {
 public:
  // An `exact` machine takes none of the short cuts of ordering.hpp.
  SimulatedMachine(const MachineParameters& parameters, std::size_t arena_bytes, std::uint64_t seed,
                   Affinity affinity = Affinity::none, bool exact = false);
  ~SimulatedMachine() override;

  Arena& arena() override;
  TaskId spawn(std::function<void()> body, int client, Observer* observer) override;
  State run_for(Duration duration) override;
  Duration now() const override;  // inside a task, that task's time
  void end_rests() override;
  void halt() override {}
  std::string failure() const override;
  std::map<std::string, std::uint64_t> event_counts() const override;

  // A measure of what the simulation has cost the host so far, and the same on every host.
  std::uint64_t effort() const;

  void observe_lines(LineObserver* observer);

  // How long the running task has so far been ready to run, and not running.
  Duration waited_for_cpu() const;

  // At double speed, the running task takes half the time to compute, to get a cache line and to sleep for a
  // given time. Waiting for a CPU or a semaphore is not shortened.
  enum class Speed { normal, doubled, doubled_until_atomic_write };
  void set_speed(Speed speed);

  // For the running task: one turn of a spin loop, a system call that does not block, and a wait on its
  // semaphore that returns false if the time runs out.
  void pause_once();
  void make_system_call();
  bool wait_for(Duration limit);

 private:
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace contend::simulated
