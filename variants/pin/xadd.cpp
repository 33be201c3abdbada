// Pinning is one fetch-and-add and unpinning one subtraction, even while the header is locked.
//
// `cas` needs its loops because the header lock's holder ends by storing the whole word. Here the holder adds
// the difference that it has made, so pins that came or went meanwhile survive. A pin that lands on a locked
// header counts as taken just after the unlock, and waits to see the flags that the holder leaves. A popular
// buffer is seldom locked and has the highest usage count already, so it takes no second step. The price: an
// atomic instruction to unlock, and another to raise a low usage count.
//
// PostgreSQL 19 unpins in this way, and still pins by CAS. An addition cannot refuse a buffer, so under
// `retag=recent` the remembered buffers, which are the popular ones, are pinned by CAS here too.
#include "engine/pin/pin.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {
namespace {

struct XaddHeader {
  Atomic<std::uint32_t> word{"state"};
  Plain<std::uint32_t> when_locked{"state_when_locked"};
};

class Xadd final : public PinWithState<XaddHeader> {
 public:
  explicit Xadd(Core& /*core*/) {}

  BufferState pin(Backend& me, void* header) override {
    const BufferState state{state_of(header).word.fetch_add(BufferState::kOnePin) + BufferState::kOnePin};
    if (state.usage() == kMaxUsage && !state.has(BufferState::kLocked)) return state;
    return change_unlocked(me, header, state, [](BufferState old) { return old.used().unpinned(); });
  }

  bool drop_pin(Backend& /*me*/, void* header) override {
    return BufferState{state_of(header).word.fetch_sub(BufferState::kOnePin)}.has(
        BufferState::kPinCountWaiter);
  }

  void mark_dirty(Backend& me, void* header) override { set_bits(me, header, BufferState().dirtied().bits); }

  void set_bits(Backend& me, void* header, std::uint32_t bits) override {
    change_unlocked(me, header, inspect(header), [&](BufferState old) { return old.with(bits); });
  }

  BufferState lock(Backend& me, void* header) override {
    const std::uint32_t bits = lock_bit(me, state_of(header).word, BufferState::kLocked, kLockName);
    state_of(header).when_locked.set(bits);
    return {bits};
  }

  void unlock(void* header, BufferState state) override {
    state_of(header).word.fetch_add(state.bits - state_of(header).when_locked.get() - BufferState::kLocked);
    machine::note_released({kLockName, header});
  }

  SeenHeader load(Backend& /*me*/, void* header) override { return {inspect(header)}; }

  bool compare_exchange(Backend& /*me*/, void* header, SeenHeader& seen, BufferState wanted) override {
    return state_of(header).word.compare_exchange(seen.state.bits, wanted.bits);
  }

  BufferState inspect(const void* header) const override {
    return {state_of(header).word.load(Order::relaxed)};
  }

 private:
  // Only the pin count may change while another backend holds the header lock, so this waits for the unlock.
  template <class Change>
  static BufferState change_unlocked(Backend& me, void* header, BufferState state, Change change) {
    Atomic<std::uint32_t>& word = state_of(header).word;
    for (;;) {
      if (state.has(BufferState::kLocked))
        state.bits = wait_for_clear_bit(me, word, BufferState::kLocked, kLockName);
      const BufferState wanted = change(state);
      if (word.compare_exchange(state.bits, wanted.bits)) return wanted;
    }
  }
};

const Register<Xadd> kXaddVariant({.name = "xadd",
                                   .summary = "pins by fetch-and-add, even on a locked header"});

}  // namespace
}  // namespace contend::ON_MACHINE
