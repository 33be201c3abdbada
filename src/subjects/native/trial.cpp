// A subject on real threads. It was compiled plainly, and its loop runs without any call into contend.
#include "subjects/trial.hpp"

#include "machine/machine.hpp"

namespace contend::subjects {
namespace {

class NativeTrial final : public SubjectTrial {
 public:
  // Reading the clock once in this time costs a thousandth of it.
  static constexpr Duration kBatchTime = 50us;

  NativeTrial(Machine& machine, const SubjectRun& run) : SubjectTrial(machine, run, kBatchTime) {
    for (int index = 0; index < run.clients; ++index)
      machine.spawn([this, index] { serve(index, native::machine::random().next()); }, index, nullptr);
  }

 private:
  void operate(Client& me, std::uint64_t operations) override { definition_.run(object_, me, operations); }
  void sleep(Duration duration) override { native::machine::sleep_for(duration); }
  bool is_empty() const override { return has_empty_operation(definition_); }
};

}  // namespace

std::unique_ptr<Trial> start_natively(Machine& machine, const SubjectRun& run) {
  return std::make_unique<NativeTrial>(machine, run);
}

}  // namespace contend::subjects
