#include "instrument/runtime.hpp"

#include <cstring>

#include "instrument/hooks.hpp"
#include "instrument/image.hpp"
#include "machine/crashes.hpp"

namespace contend::instrument {
namespace {

// While the subject is built or audited there is one thread, and no time passes.
class DirectRuntime final : public Runtime {
 public:
  void touch(const Access& /*access*/, bool /*writes*/) override {}
  Word load(const Access& access, std::memory_order /*order*/) override { return access.read(); }
  void store(const Access& access, Word value, std::memory_order /*order*/) override { access.write(value); }

  Word modify(const Access& access, Operation operation, Word operand, std::memory_order /*order*/) override {
    const Word old = access.read();
    access.write(result_of(operation, old, operand));
    return old;
  }

  bool compare_exchange(const Access& access, Word& expected, Word desired, std::memory_order /*success*/,
                        std::memory_order /*failure*/, bool /*weak*/) override {
    if (std::exchange(expected, access.read()) != access.read()) return false;
    access.write(desired);
    return true;
  }

  Woken futex_wait(const Access& word, std::uint32_t expected, std::optional<Duration> timeout,
                   std::uint32_t /*bits*/) override {
    if (word.read() != expected) return Woken::value_differed;
    if (!timeout) fail("a constructor or the audit waits for something that no thread can do now", word.code);
    return Woken::timed_out;
  }

  int futex_wake(const Access& /*word*/, int /*max*/, std::uint32_t /*bits*/) override { return 0; }
  void fence(std::memory_order /*order*/, CodeAddress /*code*/) override {}
  void work(Duration /*duration*/, CodeAddress /*code*/) override {}
  void pause(CodeAddress /*code*/) override {}
  void yield(CodeAddress /*code*/) override {}
  void sleep(Duration /*duration*/, CodeAddress /*code*/) override {}
  Duration now() override { return {}; }
  void start_task(void (*body)(void*), void* argument, CodeAddress /*code*/) override {
    Image::current()->start_outside_tasks({body, argument});
  }
  int task() const override { return -1; }
  int cpu() const override { return 0; }
  [[noreturn]] void fail(const char* message, CodeAddress /*code*/) override { report_crash(message); }
};

DirectRuntime direct_runtime;

}  // namespace

Runtime& runtime_outside_tasks() { return direct_runtime; }

Word Access::read() const {
  Word value = 0;
  size == 8   ? std::memcpy(&value, address, 8)
  : size == 4 ? std::memcpy(&value, address, 4)
              : std::memcpy(&value, address, size);
  return value;
}

void Access::write(Word value) const {
  size == 8   ? std::memcpy(address, &value, 8)
  : size == 4 ? std::memcpy(address, &value, 4)
              : std::memcpy(address, &value, size);
}

Word result_of(Operation operation, Word old, Word operand) {
  switch (operation) {
    case Operation::add:
      return old + operand;
    case Operation::subtract:
      return old - operand;
    case Operation::bit_and:
      return old & operand;
    case Operation::bit_or:
      return old | operand;
    case Operation::bit_xor:
      return old ^ operand;
    case Operation::bit_nand:
      return ~(old & operand);
    case Operation::negate:
      return -old;
    case Operation::exchange:
      break;
  }
  return operand;
}

}  // namespace contend::instrument
