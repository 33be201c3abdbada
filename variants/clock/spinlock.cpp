// A spinlock is taken for each tick of the hand: PostgreSQL's development tree in the autumn of 2014.
//
// It is dropped before the buffer's header is locked, so backends examine different buffers at once. The
// price: every tick is a turn on one spinlock, and when its holder loses its CPU, all who need a buffer spin.
#include "engine/clock/clock.hpp"

namespace contend::ON_MACHINE {
namespace {

struct SpinlockStrategy {
  SpinLock<"buffer_strategy_lock"> lock;
  LockedHand hand;
  FreeBuffers free;
  Plain<std::uint32_t> allocations{"numBufferAllocs"};
};

class UnderSpinlock final : public ClockVariant {
 public:
  explicit UnderSpinlock(const VictimSearch& search)
      : search_(search), shared_(search.core.arena.make<SpinlockStrategy>("StrategyControl")) {}

  Claim take_victim(Backend& me) override {
    shared_.lock.lock(me);
    shared_.allocations.add(1);
    for (BufferId free{}; (free = shared_.free.pop(search_.buffers)) != BufferId::none;
         shared_.lock.lock(me)) {
      shared_.lock.unlock();
      if (const auto claim = search_.claim_if_unused(me, free)) return *claim;
    }
    bool locked = true;  // the hold that found the list empty also takes the first tick
    return search_.sweep(me, [&] {
      if (!std::exchange(locked, false)) shared_.lock.lock(me);
      const std::uint32_t victim = shared_.hand.tick(search_.buffers.count());
      shared_.lock.unlock();
      return victim;
    });
  }

  void add_free(Backend& me, BufferId buffer) override {
    const SpinGuard guard(me, shared_.lock);
    shared_.free.push(search_.buffers, buffer);
  }

  std::uint64_t ticks() const override { return shared_.hand.ticks(search_.buffers.count()); }

 private:
  const VictimSearch& search_;
  SpinlockStrategy& shared_;
};

const Register<UnderSpinlock> kSpinlockVariant({.name = "spinlock",
                                                .summary = "a spinlock for each tick (9.5 development)"});

}  // namespace
}  // namespace contend::ON_MACHINE
