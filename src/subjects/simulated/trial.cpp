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
        runtime_(
            machine, parameters, image_.instructions(), run.clients, !run.observers.empty(),
            [this]() -> instrument::DebugInfo& { return debug_info(); },
            [this](const void* address) { return debug_info().place_of(address, definition_, object_); }) {
    for (int index = 0; index < run.clients; ++index) {
      const auto body = [this, index] {
        instrument::Runtime::current = &runtime_;
        serve(index, simulated::machine::random().next());
        image_.end_task(index);
        runtime_.leave_subject();
      };
      machine.spawn(body, index, run.observers.empty() ? nullptr : run.observers[index]);
    }
  }
  ~SimulatedTrial() override { instrument::Runtime::current = nullptr; }

 private:
  instrument::DebugInfo& debug_info() {
    return debug_info_ ? *debug_info_ : debug_info_.emplace(file_, image_);
  }

  void operate(Client& me, std::uint64_t operations) override {
    definition_.run(object_, me, operations);
    runtime_.leave_subject();
  }

  void sleep(Duration duration) override { simulated::machine::sleep_for(duration); }
  std::string state_of(int index) const override { return runtime_.state_of(index); }

  const instrument::CompiledFile& file_;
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
