// A subject on real threads. It was compiled plainly, and its loop runs without any call into contend.
#include "subjects/trial.hpp"

#include "machine/machine.hpp"

namespace contend::subjects {
namespace {

// Whether a function returns at once. Its first instruction may mark it as the target of a call.
bool only_returns(const void* function) {
#ifdef __x86_64__
  constexpr std::string_view kTarget = "\xf3\x0f\x1e\xfa", kReturn = "\xc3";  // endbr64 and ret
#else
  constexpr std::string_view kTarget = "\x5f\x24\x03\xd5", kReturn = "\xc0\x03\x5f\xd6";  // bti c and ret
#endif
  std::string_view code(static_cast<const char*>(function), kTarget.size() + kReturn.size());
  if (code.starts_with(kTarget)) code.remove_prefix(kTarget.size());
  return code.starts_with(kReturn);
}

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
  bool is_empty() const override {
    return only_returns(reinterpret_cast<const void*>(definition_.lone_operation));
  }
};

}  // namespace

std::unique_ptr<Trial> start_natively(Machine& machine, const SubjectRun& run) {
  return std::make_unique<NativeTrial>(machine, run);
}

}  // namespace contend::subjects
