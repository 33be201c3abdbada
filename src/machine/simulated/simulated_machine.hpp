// The simulated machine: tasks are fibers in virtual time, on a model of cache lines, cores and run queues.
// It knows addresses and tasks, and nothing of what they are for. The same seed gives the same run.
#pragma once

#include <memory>
#include <optional>

#include "machine/affinity.hpp"
#include "machine/control.hpp"
#include "machine/simulated/line_observer.hpp"
#include "machine/simulated/parameters.hpp"

namespace contend::simulated {

struct Simulation;

// How far a task may run ahead of all others before an atomic access waits for them, and before anything
// does.
inline constexpr Duration kMaxLead = 1500ns;
inline constexpr Duration kMaxTurn = 50us;

// `retry_ns` stands for this many instructions after a failed compare-and-swap. Real code that paid for them
// as well would lose the cache line before every retry.
inline constexpr std::uint64_t kInstructionsOfRetry = 32;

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
  // For what a task has cost the host besides its accesses, each of which counts as 1.
  void add_effort(std::uint64_t effort);

  void observe_lines(LineObserver* observer);

  // How long the running task has so far been ready to run, and not running.
  Duration waited_for_cpu() const;

  // At double speed, the running task takes half the time to compute, to get a cache line and to sleep for a
  // given time. Waiting for a CPU or a semaphore is not shortened.
  enum class Speed { normal, doubled, doubled_until_atomic_write };
  void set_speed(Speed speed);
  bool is_at_double_speed() const;

  // For the running task: one turn of a spin loop, a system call that does not block, and a wait on its
  // semaphore that returns false if the time runs out.
  void pause_once();
  void make_system_call();
  bool wait_for(Duration limit);

  // ---- For a running task that stands for compiled code

  void run_instructions(std::uint64_t count);
  void make_semaphore_call();

  // A full fence, which also ends a run of stores that have been merging in the store buffer.
  void fence();

  // It is waiting for the word that it has used last, so the accesses to that cache line must be ordered.
  void note_contention();

  // Returns when no other task is behind this one.
  void synchronize();

  // Call these right after synchronize. The first blocks until the second is called for the task, until the
  // deadline, or until end_rests. The second does nothing to a task that is not blocked.
  void suspend(std::optional<Duration> deadline);
  void resume(TaskId task, bool through_socket);

  // A plain read that the processor has fetched ahead, so that its miss overlaps with others.
  void read_ahead(const void* address);

  // The kernel copies into this memory from its cache of files.
  void fill_block(const void* block, std::size_t size);

  struct LineState {
    bool is_hot;           // see ordering.hpp
    bool is_wanted;        // Another core is waiting for it.
    std::uint8_t version;  // It changes with each write.
    double kept_ns;        // how long those who have it may go on using it
  };
  LineState line_state(const void* address) const;

 private:
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace contend::simulated
