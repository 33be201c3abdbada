// A tick is one fetch-and-add on the hand: PostgreSQL from 9.5.
//
// folded_hand.hpp has the hand. Nobody waits for anybody. The price: the hand's cache line still visits every
// backend for every tick.
#include "folded_hand.hpp"
#include "peeked_free_list.hpp"

namespace contend::ON_MACHINE {
namespace {

struct AtomicStrategy {
  PeekedFreeList free;
  FoldedHand hand;
  Atomic<std::uint32_t> allocations{"numBufferAllocs"};
};

class AtomicHand final : public ClockVariant {
 public:
  explicit AtomicHand(const VictimSearch& search)
      : search_(search),
        size_(search.buffers.count()),
        shared_(search.core.arena.make<AtomicStrategy>("StrategyControl")) {}

  Claim take_victim(Backend& me) override {
    shared_.allocations.fetch_add(1);
    if (const auto claim = shared_.free.claim(me, search_)) return *claim;
    return search_.sweep(me, [&] { return shared_.hand.tick(me, shared_.free.lock, size_); });
  }

  void add_free(Backend& me, BufferId buffer) override { shared_.free.add(me, search_, buffer); }

  std::uint64_t ticks() const override { return shared_.hand.ticks(size_); }

 private:
  const VictimSearch& search_;
  std::uint32_t size_;
  AtomicStrategy& shared_;
};

const Register<AtomicHand> kAtomicVariant({.name = "atomic",
                                           .summary = "one fetch-and-add for each tick (9.5)"});

}  // namespace
}  // namespace contend::ON_MACHINE
