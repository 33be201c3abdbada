// A subject on the simulated machine. It is instrumented, so each of its accesses calls the runtime.
#include "subjects/trial.hpp"

#include "instrument/simulated/runtime.hpp"
#include "machine/machine.hpp"

namespace contend::subjects {
namespace {

class SimulatedTrial final : public SubjectTrial {
 public:
  SimulatedTrial(simulated::SimulatedMachine& machine, const MachineParameters& parameters,
                 const SubjectRun& run)
      : SubjectTrial(machine, run, 0ns),
        file_(run.file),
        empty_operations_(run.empty_operations),
        clients_left_(run.clients),
        runtime_(
            machine, parameters, image_.instructions(), run.clients, !run.observers.empty(),
            [this]() -> instrument::DebugInfo& { return debug_info(); },
            [this](const void* address) { return debug_info().place_of(address, definition_, object_); }) {
    for (int index = 0; index < run.clients; ++index)
      machine.spawn([this, index] { run_client(index); }, index,
                    run.observers.empty() ? nullptr : run.observers[index]);
    // Enough for a pool as large as the machine, and for a few threads in each client's operation.
    const int spares = run.file.starts_threads ? 32 + run.cpus + 4 * run.clients : 0;
    runtime_.add_spare_tasks(spares);
    for (int index = run.clients; index < run.clients + spares; ++index) {
      const auto body = [this] {
        instrument::Runtime::current = &runtime_;
        runtime_.carry_threads();
      };
      machine.spawn(body, index, nullptr);
    }
  }
  ~SimulatedTrial() override { instrument::Runtime::current = nullptr; }

 private:
  void run_client(int index) {
    instrument::Runtime::current = &runtime_;
    if (index == 0) start_subject();
    while (!is_built_) sleep(10us);
    serve(index, simulated::machine::random().next());
    image_.end_task(index);
    runtime_.leave_subject();
    if (--clients_left_ == 0 && file_.starts_threads) end_subject();
  }

  void start_subject() {
    image_.start_postponed_threads();
    if (!is_built_) definition_.construct(object_);
    runtime_.leave_subject();
    is_built_ = true;
  }

  // The audit and the destructor may wait for the subject's threads.
  void end_subject() {
    definition_.audit(object_);
    definition_.destroy(object_);
    runtime_.leave_subject();
    is_built_ = false;
    runtime_.end_threads();
  }

  instrument::DebugInfo& debug_info() {
    return debug_info_ ? *debug_info_ : debug_info_.emplace(file_, image_);
  }

  void operate(Client& me, std::uint64_t operations) override {
    definition_.run(object_, me, operations);
    runtime_.leave_subject();
  }

  void sleep(Duration duration) override { simulated::machine::sleep_for(duration); }
  bool is_empty() const override {
    return runtime_.has_seen_no_work() && empty_operations_.contains(definition_.name);
  }
  std::string state_of(int index) const override { return runtime_.state_of(index); }

  const instrument::CompiledFile& file_;
  EmptyOperations& empty_operations_;
  int clients_left_;
  std::optional<instrument::DebugInfo> debug_info_;
  instrument::SimulatedRuntime runtime_;
};

}  // namespace

std::unique_ptr<Trial> start_simulated(Machine& machine, const MachineParameters& parameters,
                                       const SubjectRun& run) {
  return std::make_unique<SimulatedTrial>(static_cast<simulated::SimulatedMachine&>(machine), parameters,
                                          run);
}

}  // namespace contend::subjects
