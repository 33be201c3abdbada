// `no-freelist`, but a backend claims N ticks with one fetch-and-add, and uses them up over its next
// searches. It follows the patch that J. Mlodgenski and G. Burd posted in 2026.
//
// The hand's cache line travels once in N ticks, and the count of allocations goes with it. Unlike the
// patch's, this hand has 64 bits, so it is never folded. The price: buffers are visited slightly out of
// order, and those of a backend that falls idle are passed over for one lap.
#include "unlocked_sweep.hpp"

namespace contend::ON_MACHINE {
namespace {

struct BatchedStrategy {
  Atomic<std::uint64_t> hand{"nextVictimBuffer"};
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
        shared_(search.core.arena.make<BatchedStrategy>("StrategyControl")),
        batches_(search.core) {}

  Claim take_victim(Backend& me) override {
    Batch& batch = batches_[me];
    ++batch.allocations;
    return sweep_without_locks(me, search_, [&] {
      if (batch.next == batch.end) {
        batch.next = claim_batch();
        batch.end = batch.next + size_;
        shared_.allocations.fetch_add(std::exchange(batch.allocations, 0));
      }
      return batch.next++;
    });
  }

  void add_free(Backend& /*me*/, BufferId /*buffer*/) override {}

  std::uint64_t ticks() const override {
    std::uint64_t ticks = shared_.hand.load(Order::relaxed);
    for (ProcNo number = 0; number < search_.core.config.backends(); ++number) {
      const Batch& batch = batches_[search_.core.backend(number)];
      ticks -= batch.end - batch.next;
    }
    return ticks;
  }

 private:
  std::uint64_t claim_batch() {
    if (fault("BUF-14")) return shared_.hand.exchange(shared_.hand.load(Order::relaxed) + size_);
    return shared_.hand.fetch_add(size_);
  }

  const VictimSearch& search_;
  std::uint64_t size_;
  BatchedStrategy& shared_;
  PerBackend<Batch> batches_;
};

const Register<Batched> kBatchedVariant(
    {.name = "batched",
     .summary = "no-freelist, and a backend claims N ticks at once (2026 patch)",
     .default_parameter = 16});

}  // namespace
}  // namespace contend::ON_MACHINE
