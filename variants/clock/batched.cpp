// A backend claims N ticks with one fetch-and-add, and uses them up over its next searches.
//
// The hand's cache line travels once in N ticks, and the count of allocations goes with it. The hand has 64
// bits, so it is never folded. The price: buffers are visited slightly out of order, and those of a backend
// that falls idle are passed over for one lap.
#include "peeked_free_list.hpp"

namespace contend::ON_MACHINE {
namespace {

struct Strategy {
  PeekedFreeList free;
  alignas(kLineSize) Atomic<std::uint64_t> hand{"nextVictimBuffer"};
  Atomic<std::uint32_t> allocations{"numBufferAllocs"};
};

struct Batch {
  std::uint64_t next = 0;
  std::uint64_t end = 0;
  std::uint32_t allocations = 0;
};

class Batched final : public ClockVariant {
 public:
  Batched(const VictimSearch& search, int ticks)
      : search_(search),
        size_(ticks),
        shared_(search.core.arena.make<Strategy>("StrategyControl")),
        batches_(search.core) {}

  Claim take_victim(Backend& me) override {
    Batch& batch = batches_[me];
    ++batch.allocations;
    if (const auto claim = shared_.free.claim(me, search_)) return *claim;
    return search_.sweep(me, [&] {
      if (batch.next == batch.end) {
        batch.next = shared_.hand.fetch_add(size_);
        batch.end = batch.next + size_;
        shared_.allocations.fetch_add(std::exchange(batch.allocations, 0));
      }
      return batch.next++ % search_.buffers.count();
    });
  }

  void add_free(Backend& me, BufferId buffer) override { shared_.free.add(me, search_, buffer); }

  std::uint64_t ticks() const override {
    std::uint64_t ticks = shared_.hand.load(Order::relaxed);
    for (ProcNo number = 0; number < search_.core.config.backends(); ++number) {
      const Batch& batch = batches_[search_.core.backend(number)];
      ticks -= batch.end - batch.next;
    }
    return ticks;
  }

 private:
  const VictimSearch& search_;
  std::uint64_t size_;
  Strategy& shared_;
  PerBackend<Batch> batches_;
};

const Register<Batched> registration({.name = "batched",
                                      .summary = "a backend claims N ticks at once",
                                      .default_parameter = 16});

}  // namespace
}  // namespace contend::ON_MACHINE
