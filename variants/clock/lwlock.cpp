// One LWLock is held for the whole search for a victim: PostgreSQL up to 9.4.
//
// Nothing can race, and waiters sleep instead of spinning. The price: one backend at a time evicts, however
// many buffers it has to pass.
#include "engine/clock/clock.hpp"

namespace contend::ON_MACHINE {
namespace {

struct LwlockStrategy {
  LockedHand hand;
  FreeBuffers free;
  Plain<std::uint32_t> allocations{"numBufferAllocs"};
};

class UnderLWLock final : public ClockVariant {
 public:
  explicit UnderLWLock(const VictimSearch& search)
      : search_(search),
        lock_(make_lwlock(search.core, "BufFreelistLock")),
        shared_(search.core.arena.make<LwlockStrategy>("StrategyControl")) {}

  Claim take_victim(Backend& me) override {
    const HeldLock held(me, lock_, Mode::exclusive);
    shared_.allocations.add(1);
    for (BufferId free{}; (free = shared_.free.pop(search_.buffers)) != BufferId::none;) {
      if (const auto claim = search_.claim_if_unused(me, free)) return *claim;
    }
    return search_.sweep(me, [&] { return shared_.hand.tick(search_.buffers.count()); });
  }

  void add_free(Backend& me, BufferId buffer) override {
    const HeldLock held(me, lock_, Mode::exclusive);
    shared_.free.push(search_.buffers, buffer);
  }

  std::uint64_t ticks() const override {
    lock_.audit(search_.core);
    return shared_.hand.ticks(search_.buffers.count());
  }

 private:
  const VictimSearch& search_;
  LWLock lock_;
  LwlockStrategy& shared_;
};

const Register<UnderLWLock> kLwlockVariant({.name = "lwlock",
                                            .summary = "one LWLock across the whole search (up to 9.4)"});

}  // namespace
}  // namespace contend::ON_MACHINE
