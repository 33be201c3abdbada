// The clients of a user's subject, on the native or the simulated machine.
#pragma once

#include <deque>

#include "engine/common/trial.hpp"
#include "instrument/image.hpp"
#include "machine/simulated/parameters.hpp"
#include "subjects/empty_operations.hpp"
#include "subjects/stragglers.hpp"

namespace contend::subjects {

// What to run.
struct SubjectRun {
  const instrument::CompiledFile& file;
  std::string name;
  int clients;
  int cpus;
  std::span<Observer* const> observers;
  Duration stall_timeout;
  EmptyOperations& empty_operations;
};

// Calls code that runs a subject's constructors or its audit. Throws a Finding if they do not finish.
void run_outside_tasks(Duration stall_timeout, const std::function<void()>& code);

// These throw a Finding if the subject cannot be built.
std::unique_ptr<Trial> start_natively(Machine& machine, const SubjectRun& run);
std::unique_ptr<Trial> start_simulated(Machine& machine, const MachineParameters& parameters,
                                       const SubjectRun& run);

// What those two have in common.
class SubjectTrial : public Trial {
 public:
  void set_phase(Phase phase) final { phase_.set(phase); }
  std::uint64_t transactions() const final;
  std::uint64_t transactions_of(std::size_t client) const final { return tallies_[client].operations.get(); }
  std::uint64_t round_trips() const final { return transactions(); }
  LatencySums latency_sums() const final;
  void discard_measured() final;
  TrialTotals totals() const final;
  std::string describe_waits() const final;
  void audit() final;

 protected:
  // Operations are timed in batches that last about `batch_time`, or one by one if that is zero.
  SubjectTrial(Machine& machine, const SubjectRun& run, Duration batch_time);

  // Each client's task calls this.
  void serve(int index, std::uint64_t seed);

  virtual void operate(Client& me, std::uint64_t operations) = 0;
  virtual void sleep(Duration duration) = 0;
  // Whether the compiler has left the operation nothing to do. It is asked after the run.
  virtual bool is_empty() const = 0;
  // Where a client that is inside an operation stands, such as "asleep on Queue.ready at queue.hpp:31".
  virtual std::string state_of(int /*index*/) const { return "inside an operation"; }

  Machine& machine_;
  instrument::Image image_;
  const abi::Definition& definition_;
  void* object_;
  // On the simulated machine, a subject with threads of its own is built, or destroyed, by a task.
  bool is_built_ = false;

 private:
  struct alignas(2 * kLineSize) Tally {
    Gauge<std::uint64_t> operations;
    Gauge<double> ms;
    Gauge<double> squared_ms;
    std::uint64_t measured = 0;
    Duration last_end_before{};
    Duration last_end{};
    bool is_inside = true;
    Histogram latency;
  };

  Duration batch_time_;
  Duration stall_timeout_;
  std::deque<Tally> tallies_;
  alignas(2 * kLineSize) Gauge<Phase> phase_;
  alignas(2 * kLineSize) Stragglers stragglers_;
};

}  // namespace contend::subjects
