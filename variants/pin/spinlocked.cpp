// Every change to a buffer's header takes the spinlock in its descriptor: PostgreSQL up to 9.5.
//
// Simple, and cheap while buffers differ. But all clients pin the root of an index, and there they queue on
// one spinlock twice for each visit, behind any holder that has lost its CPU.
#include "engine/pin/pin.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {
namespace {

struct SpinlockedHeader {
  SpinLock<"buf_hdr_lock"> lock;
  Plain<BufferState> state{"state"};
};

class Spinlocked final : public PinWithState<SpinlockedHeader> {
 public:
  explicit Spinlocked(Core& /*core*/) {}

  BufferState pin(Backend& me, void* header) override {
    const BufferState state = lock(me, header).used();
    unlock(header, state);
    return state;
  }

  bool drop_pin(Backend& me, void* header) override {
    const BufferState state = lock(me, header).unpinned();
    unlock(header, state);
    return state.has(BufferState::kPinCountWaiter);
  }

  void mark_dirty(Backend& me, void* header) override { unlock(header, lock(me, header).dirtied()); }
  void set_bits(Backend& me, void* header, std::uint32_t bits) override {
    unlock(header, lock(me, header).with(bits));
  }

  BufferState lock(Backend& me, void* header) override {
    state_of(header).lock.lock(me);
    return state_of(header).state.get();
  }

  void unlock(void* header, BufferState state) override {
    state_of(header).state.set(state);
    state_of(header).lock.unlock();
  }

  BufferState inspect(const void* header) const override {
    return state_of(header).state.get().with(state_of(header).lock.is_held() ? BufferState::kLocked : 0);
  }
};

const Register<Spinlocked> kSpinlockedVariant({.name = "spinlocked",
                                               .summary = "a spinlock in each descriptor (up to 9.5)"});

}  // namespace
}  // namespace contend::ON_MACHINE
