// Gives the checker the accesses that the subject makes by itself: those of inline assembly, and volatile
// ones.
//
// They get the orders that x86-64 has: a load acquires, a store releases, and a locked instruction is a full
// barrier. A hook runs before its instruction, which then uses the real memory. So:
//
//  1. For a load or a locked instruction, the hook makes the access through the runtime, and leaves in memory
//     the value that the instruction is to read.
//  2. The next call of the runtime first puts the newest value back. No other task can have run in between.
//  3. A store's value is known only then, so that is when it is taken back and made through the runtime.
#include "instrument/checked_assembly.hpp"
#include "instrument/hooks.hpp"

namespace contend::instrument {
namespace {

// Stands in for the runtime between an instruction's hook and the next one.
class Aftermath final : public Runtime {
 public:
  // `newest` is what memory holds for the other tasks. `left` is what the instruction leaves there, unless it
  // is a store.
  void await(const Access& access, Word newest, std::optional<Word> left) {
    runtime_ = std::exchange(current, this);
    access_ = access;
    newest_ = newest;
    left_ = left;
  }

  Runtime& settled() const {
    const auto [runtime, access, newest] = std::tuple(runtime_, access_, newest_);  // Other tasks reuse this.
    current = runtime;
    if (is_in_dead_frame(access.address)) return *runtime;
    const Word value = access.read();
    if (left_ && value != *left_) return *runtime;  // The word was in a frame that another has replaced.
    access.write(newest);
    if (!left_) runtime->store_in_order(access, value);
    return *runtime;
  }

  void touch(const Access& access, bool writes) override { settled().touch(access, writes); }
  Word load(const Access& access, std::memory_order order) override { return settled().load(access, order); }
  void store(const Access& access, Word value, std::memory_order order) override {
    settled().store(access, value, order);
  }
  Word modify(const Access& access, Operation operation, Word operand, std::memory_order order) override {
    return settled().modify(access, operation, operand, order);
  }
  bool compare_exchange(const Access& access, Word& expected, Word desired, std::memory_order success,
                        std::memory_order failure, bool weak) override {
    return settled().compare_exchange(access, expected, desired, success, failure, weak);
  }
  void fence(std::memory_order order, CodeAddress code) override { settled().fence(order, code); }
  void implied_fence() override { settled().implied_fence(); }
  void store_in_order(const Access& access, Word value) override { settled().store_in_order(access, value); }
  void see_all_stores() override { settled().see_all_stores(); }
  Woken futex_wait(const Access& word, std::uint32_t expected, std::optional<Duration> timeout,
                   std::uint32_t bits) override {
    return settled().futex_wait(word, expected, timeout, bits);
  }
  int futex_wake(const Access& word, int max, std::uint32_t bits) override {
    return settled().futex_wake(word, max, bits);
  }
  int futex_requeue(const Access& word, const Requeue& requeue) override {
    return settled().futex_requeue(word, requeue);
  }
  void work(Duration duration, CodeAddress code) override { settled().work(duration, code); }
  void pause(CodeAddress code) override { settled().pause(code); }
  void yield(CodeAddress code) override { settled().yield(code); }
  void sleep(Duration duration, CodeAddress code) override { settled().sleep(duration, code); }
  Duration now() override { return settled().now(); }
  void start_task(void (*body)(void*), void* argument, CodeAddress code) override {
    settled().start_task(body, argument, code);
  }
  int task() const override { return settled().task(); }
  int cpu() const override { return settled().cpu(); }
  CodeAddress users_call(CodeAddress code) override { return settled().users_call(code); }
  void allocated(const Access& block) override { settled().allocated(block); }
  void freed(const Access& block) override { settled().freed(block); }
  [[noreturn]] void finish(CodeAddress code) override {
    settled().finish(code);
    __builtin_unreachable();
  }
  [[noreturn]] void fail(const char* message, CodeAddress code) override {
    settled().fail(message, code);
    __builtin_unreachable();
  }

 private:
  // The word was a local variable of a function that has returned, and our own frames may lie there now.
  [[gnu::always_inline]] static bool is_in_dead_frame(const void* address) {
    constexpr std::uintptr_t kOwnFrames = 16 << 10;
    const auto end = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) + 2 * sizeof(void*);
    return end - reinterpret_cast<std::uintptr_t>(address) - 1 < kOwnFrames;
  }

  Runtime* runtime_ = nullptr;
  Access access_{};
  Word newest_ = 0;
  std::optional<Word> left_;
};

thread_local Aftermath aftermath;

Runtime& settled_runtime() { return Runtime::current == &aftermath ? aftermath.settled() : runtime(); }

void let_instruction_read(const Access& access, Word value, std::optional<Word> left) {
  if (left != access.read()) aftermath.await(access, access.read(), left);
  access.write(value);
}

// x86-64 does not promise that an access across two aligned words is atomic.
void announce(const Access& access, bool loads, bool stores) {
  Runtime& machine = settled_runtime();
  if (Runtime::current == nullptr) return;
  if (reinterpret_cast<std::uintptr_t>(access.address) % access.size != 0)
    return machine.touch(access, stores);
  if (!loads) return aftermath.await(access, access.read(), std::nullopt);
  const Word value = machine.load(access, std::memory_order_acquire);
  let_instruction_read(access, value, stores ? std::nullopt : std::optional(value));
}

Word cut_to(std::size_t size, Word value) {
  return size < sizeof value ? value % (Word{1} << 8 * size) : value;
}

// The number of the bit is signed, and may reach into another word.
Word select_bit(Access& access, Operation operation, Word number) {
  const int width = 8 * static_cast<int>(access.size);
  const std::int64_t bit = static_cast<std::int64_t>(number << (64 - width)) >> (64 - width);
  access.address = static_cast<std::byte*>(access.address) + (bit & -width) / 8;
  const Word mask = Word{1} << (bit & (width - 1));
  return operation == Operation::bit_and ? ~mask : mask;
}

void full_barrier() {
  runtime().implied_fence();
  runtime().see_all_stores();
}

void run_locked(Access access, Effect effect, LockedOperands operands) {
  constexpr auto kOrder = std::memory_order_seq_cst;
  Runtime& machine = settled_runtime();
  if (Runtime::current == nullptr) return;
  Word operand = cut_to(access.size, operands.operand);
  Word seen = cut_to(access.size, operands.expected);
  if (effect.kind == Effect::Kind::one_bit) operand = select_bit(access, effect.operation, operand);
  auto& locked = own_state().locked;
  if (std::ranges::count(locked, access.address) == 0) {
    std::shift_right(locked.begin(), locked.end(), 1);
    locked.front() = access.address;
  }
  full_barrier();
  Word left = operand;
  if (effect.kind != Effect::Kind::compare_exchange) {
    seen = machine.modify(access, effect.operation, operand, kOrder);
    left = cut_to(access.size, result_of(effect.operation, seen, operand));
  } else if (!machine.compare_exchange(access, seen, operand, kOrder, kOrder, false)) {
    left = seen;
  }
  full_barrier();
  let_instruction_read(access, seen, left);
}

// A lock that is taken in assembly is often released by a plain store.
void write_plainly(const Access& access) {
  if (Runtime::current == nullptr) return;
  auto& locked = own_state().locked;
  const auto word = std::ranges::find(locked, access.address);
  if (word == locked.end()) return runtime().touch(access, true);
  *word = nullptr;
  announce(access, false, true);
}

}  // namespace

#define VOLATILE_HOOKS(size)                                                                     \
  void contend_x86_read##size(void* address) { announce({address, size, CALLER}, true, false); } \
  void contend_x86_plain_write##size(void* address) { write_plainly({address, size, CALLER}); }  \
  void contend_x86_write##size(void* address) { announce({address, size, CALLER}, false, true); }

extern "C" {

VOLATILE_HOOKS(1)
VOLATILE_HOOKS(2)
VOLATILE_HOOKS(4)
VOLATILE_HOOKS(8)
VOLATILE_HOOKS(16)

void contend_checked_assembly(void* address, AssemblyStep step, int packed_effect, const void* code,
                              const LockedOperands* operands) {
  const Effect effect = Effect::unpacked(packed_effect);
  const Access access{address, effect.size, code};
  switch (step) {
    case AssemblyStep::load:
      return announce(access, true, false);
    case AssemblyStep::store:
      return announce(access, effect.kind == Effect::Kind::unlocked, true);
    case AssemblyStep::modify:
      return run_locked(access, effect, *operands);
    case AssemblyStep::failed_cas:
      return;
    case AssemblyStep::fence:
      runtime().fence(std::memory_order_seq_cst, code);
      return runtime().see_all_stores();
    case AssemblyStep::pause:
      return runtime().pause(code);
  }
}

void contend_full_barrier() noexcept { full_barrier(); }
void contend_settle() noexcept { runtime().task(); }  // Any call will do.

}  // extern "C"
}  // namespace contend::instrument
