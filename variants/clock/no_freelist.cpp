// The hand of `atomic`, without the free list and without header locks: PostgreSQL 19. unlocked_sweep.hpp has
// the sweep.
//
// A buffer that holds no page has no pin and no usage, so the hand takes it when it gets there. The spinlock
// is needed only to wrap the hand around, so backends that lose a race to load a page no longer meet on it.
// The price: pages may be evicted while an empty buffer waits for the hand.
#include "folded_hand.hpp"
#include "unlocked_sweep.hpp"

namespace contend::ON_MACHINE {
namespace {

struct NoFreelistStrategy {
  FoldedHand::Lock lock;
  FoldedHand hand;
  Atomic<std::uint32_t> allocations{"numBufferAllocs"};
};

class NoFreelist final : public ClockVariant {
 public:
  explicit NoFreelist(const VictimSearch& search)
      : search_(search), shared_(search.core.arena.make<NoFreelistStrategy>("StrategyControl")) {}

  Claim take_victim(Backend& me) override {
    shared_.allocations.fetch_add(1);
    return sweep_without_locks(me, search_,
                               [&] { return shared_.hand.tick(me, shared_.lock, search_.buffers.count()); });
  }

  void add_free(Backend& /*me*/, BufferId /*buffer*/) override {}
  std::uint64_t ticks() const override { return shared_.hand.ticks(search_.buffers.count()); }

 private:
  const VictimSearch& search_;
  NoFreelistStrategy& shared_;
};

const Register<NoFreelist> kNoFreelistVariant(
    {.name = "no-freelist", .summary = "atomic, without the free list and without header locks (19)"});

}  // namespace
}  // namespace contend::ON_MACHINE
