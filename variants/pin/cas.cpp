// A buffer's header is one word, and pinning is a compare-and-swap on it: PostgreSQL from 9.6.
//
// The header lock is a bit of that word, and its holder ends with a plain store of the whole word. So nobody
// else may change a locked word: the change would be overwritten. That is why unpinning is a loop and not the
// tempting fetch-and-subtract. Pinners never hold a lock, so one that loses its CPU stops nobody.
#include "engine/pin/pin.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {
namespace {

struct CasHeader {
  Atomic<std::uint32_t> word{"state"};
};

class Cas final : public PinWithState<CasHeader> {
 public:
  explicit Cas(Core& /*core*/) {}

  BufferState pin(Backend& me, void* header) override { return change<&BufferState::used>(me, header); }

  bool drop_pin(Backend& me, void* header) override {
    const BufferState state = fault("BUF-6") ? BufferState{word_of(header).fetch_sub(BufferState::kOnePin)}
                                             : change<&BufferState::unpinned>(me, header);
    return state.has(BufferState::kPinCountWaiter);
  }

  void mark_dirty(Backend& me, void* header) override { change<&BufferState::dirtied>(me, header); }

  // Unlocking overwrites bits that were set on a locked word, so repeat until the word was unlocked.
  void set_bits(Backend& me, void* header, std::uint32_t bits) override {
    while ((word_of(header).fetch_or(bits) & BufferState::kLocked) != 0 && !fault("BUF-5"))
      wait_until_unlocked(me, header);
  }

  BufferState lock(Backend& me, void* header) override {
    return {lock_bit(me, word_of(header), BufferState::kLocked, kLockName)};
  }

  void unlock(void* header, BufferState state) override {
    machine::fence(Order::release);
    word_of(header).store(state.bits, Order::relaxed);
    machine::note_released({kLockName, header});
  }

  SeenHeader load(Backend& /*me*/, void* header) override { return {inspect(header)}; }

  bool compare_exchange(Backend& /*me*/, void* header, SeenHeader& seen, BufferState wanted) override {
    return word_of(header).compare_exchange(seen.state.bits, wanted.bits);
  }

  BufferState inspect(const void* header) const override { return {word_of(header).load(Order::relaxed)}; }

 private:
  static Atomic<std::uint32_t>& word_of(const void* header) { return state_of(header).word; }

  static std::uint32_t wait_until_unlocked(Backend& me, void* header) {
    return wait_for_clear_bit(me, word_of(header), BufferState::kLocked, kLockName);
  }

  template <BufferState (BufferState::*changed)() const>
  static BufferState change(Backend& me, void* header) {
    for (BufferState state{word_of(header).load(Order::relaxed)};;) {
      if (state.has(BufferState::kLocked)) state.bits = wait_until_unlocked(me, header);
      const BufferState wanted = (state.*changed)();
      if (word_of(header).compare_exchange(state.bits, wanted.bits)) return wanted;
    }
  }
};

const Register<Cas> kCasVariant({.name = "cas", .summary = "one word, changed by compare-and-swap (9.6)"});

}  // namespace
}  // namespace contend::ON_MACHINE
