// A hand for each socket, so that the cache line which every tick needs stays inside one.
//
// Giving each socket a fixed share of the pool would waste the shares of idle sockets. So a socket's hand
// passes over a stretch of N buffers that it has claimed from a common hand. The backend that draws the first
// tick beyond the stretch claims the next one; any that come before it has done so take single ticks from the
// common hand, and nobody waits. The price: every tick is still a shared write.
#include "peeked_free_list.hpp"

namespace contend::ON_MACHINE {
namespace {

struct ShardedStrategy {
  PeekedFreeList free;
  alignas(kLineSize) Atomic<std::uint64_t> hand{"nextVictimBuffer"};
};

struct alignas(2 * kLineSize) SocketHand {
  // The stretch's first buffer, and in the low half the ticks drawn.
  Atomic<std::uint64_t> word{"stretch_and_ticks"};
  Atomic<std::uint32_t> allocations{"numBufferAllocs"};
};

class Sharded final : public ClockVariant {
 public:
  Sharded(const VictimSearch& search, int stretch)
      : search_(search),
        size_(search.buffers.count()),
        stretch_(stretch),
        shared_(search.core.arena.make<ShardedStrategy>("StrategyControl")),
        hands_(search.core.arena.array<SocketHand>("SocketHands", search.core.config.sockets)) {
    for (std::size_t socket = 0; socket < hands_.size(); ++socket)
      hands_[socket].word.store(stretch_, Order::relaxed);
  }

  Claim take_victim(Backend& me) override {
    SocketHand& hand = hands_[machine::current_socket() % hands_.size()];
    hand.allocations.fetch_add(1);
    if (const auto claim = shared_.free.claim(me, search_)) return *claim;
    return search_.sweep(me, [&] { return tick(hand) % size_; });
  }

  void add_free(Backend& me, BufferId buffer) override { shared_.free.add(me, search_, buffer); }

  std::uint64_t ticks() const override {
    std::uint64_t ticks = shared_.hand.load(Order::relaxed);
    for (std::size_t socket = 0; socket < hands_.size(); ++socket) {
      ticks -= stretch_ - static_cast<std::uint32_t>(hands_[socket].word.load(Order::relaxed));
    }
    return ticks;
  }

 private:
  std::uint64_t tick(SocketHand& hand) {
    const std::uint64_t word = hand.word.fetch_add(1);
    const auto drawn = static_cast<std::uint32_t>(word);
    if (drawn < stretch_) return (word >> 32) + drawn;
    if (drawn > stretch_) return shared_.hand.fetch_add(1);
    const std::uint64_t first = shared_.hand.fetch_add(stretch_) % size_;
    hand.word.store(first << 32 | 1, Order::relaxed);
    return first;
  }

  const VictimSearch& search_;
  std::uint32_t size_;
  std::uint32_t stretch_;
  ShardedStrategy& shared_;
  Strided<SocketHand> hands_;
};

const Register<Sharded> kShardedVariant({.name = "sharded",
                                         .summary = "a hand for each socket, over stretches of N buffers",
                                         .default_parameter = 256});

}  // namespace
}  // namespace contend::ON_MACHINE
