// A tick is one fetch-and-add on the hand: PostgreSQL from 9.5.
//
// The hand runs past the end of the pool, and each backend takes its tick modulo the size. The one that draws
// the first tick of a new lap folds the hand back. It must use compare-and-swap, since others keep ticking,
// and it holds the spinlock so that a reader sees hand and lap count change together. Nobody waits for
// anybody. The price: the cache line still visits every backend for every tick.
#include "peeked_free_list.hpp"

namespace contend::ON_MACHINE {
namespace {

struct Strategy {
  PeekedFreeList free;
  Atomic<std::uint32_t> hand{"nextVictimBuffer"};
  Plain<std::uint32_t> passes{"completePasses"};
  Atomic<std::uint32_t> allocations{"numBufferAllocs"};
};

class AtomicHand final : public ClockVariant {
 public:
  explicit AtomicHand(const VictimSearch& search)
      : search_(search),
        size_(search.buffers.count()),
        shared_(search.core.arena.make<Strategy>("StrategyControl")) {}

  Claim take_victim(Backend& me) override {
    shared_.allocations.fetch_add(1);
    if (const auto claim = shared_.free.claim(me, search_)) return *claim;
    return search_.sweep(me, [&] {
      const std::uint32_t tick = shared_.hand.fetch_add(1);
      if (tick >= size_ && tick % size_ == 0) fold(me, tick + 1);
      return tick % size_;
    });
  }

  void add_free(Backend& me, BufferId buffer) override { shared_.free.add(me, search_, buffer); }

  std::uint64_t ticks() const override {
    return std::uint64_t{shared_.passes.get()} * size_ + shared_.hand.load(Order::relaxed);
  }

 private:
  void fold(Backend& me, std::uint32_t hand) {
    if (fault("BUF-7")) return shared_.hand.store(hand % size_, Order::relaxed);
    for (;;) {
      const SpinGuard guard(me, shared_.free.lock);
      if (!shared_.hand.compare_exchange(hand, hand % size_)) continue;
      shared_.passes.add(hand / size_);
      return;
    }
  }

  const VictimSearch& search_;
  std::uint32_t size_;
  Strategy& shared_;
};

const Register<AtomicHand> registration({.name = "atomic",
                                         .summary = "one fetch-and-add for each tick (9.5)"});

}  // namespace
}  // namespace contend::ON_MACHINE
