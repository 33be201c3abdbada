// Banks of 16 slots, each with a lock of its own: PostgreSQL 17, after the patches of Andrey Borodin and
// Dilip Kumar.
//
// A page belongs to the bank of its number modulo the number of banks, and can be in no other. So that bank's
// lock orders everything about the page, and nobody needs two banks at once. A search passes 16 slots however
// large the cache is, which lets the cache grow with shared_buffers.
//
// The price: a victim is the oldest of its bank and not of the cache, and the banks' age counters share cache
// lines. The newest XIDs all lie on one page, so banks do nothing for those who write it.
#include "engine/slru/slru.hpp"

namespace contend::ON_MACHINE {
namespace {

// A size that is no whole number of banks is rounded down.
std::uint32_t banks_for(const SlruRequest& request) {
  const EngineConfig& config = request.core.config;
  const std::uint32_t slots = request.slots > 0 ? request.slots : std::min(config.buffers / 512, 1024U);
  return std::max(1U, slots / config.slru.bank_slots);
}

class Banked final : public SlruVariant {
 public:
  explicit Banked(const SlruRequest& request)
      : bank_slots_(request.core.config.slru.bank_slots),
        banks_(banks_for(request)),
        locks_(request.core, request.lock_name, banks_),
        counters_(request.core.arena.zeroed_array<SlruAgeCounter>("SlruShared", banks_)) {}

  std::uint32_t slots() const override { return banks_ * bank_slots_; }

  SlruBank bank_of(std::uint32_t page) const override {
    const std::uint32_t bank = page % banks_;
    return {locks_[bank], bank * bank_slots_, bank_slots_, counters_[bank]};
  }

  void audit(const Core& core) const override { locks_.audit(core); }

 private:
  std::uint32_t bank_slots_;
  std::uint32_t banks_;
  LWLockArray locks_;
  Strided<SlruAgeCounter> counters_;
};

const Register<Banked> kBankedVariant(
    {.name = "banked", .summary = "a lock for each 16 slots, and a cache that grows with the pool (17)"});

}  // namespace
}  // namespace contend::ON_MACHINE
