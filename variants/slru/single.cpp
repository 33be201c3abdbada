// One lock over all slots of a cache, and a linear search of them all: PostgreSQL up to 16.
//
// A hit takes the lock shared. A miss takes it exclusively, once to choose a victim and once more after the
// read. It is correct because one lock orders everything.
//
// The price: every miss stops every reader, and a larger cache would make each search longer. So the caches
// are small. The 32 slots of pg_subtrans cover 65,536 XIDs, which a long transaction soon outlasts.
#include "engine/slru/slru.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kLargestStatusCache(
    "max_transaction_buffers", Size{32 << 10, 16 << 20, kPageSize}, 128U,
    "the largest cache of pg_xact that slru=single derives from shared_buffers");

std::uint32_t slots_for(const SlruRequest& request) {
  if (request.slots > 0) return request.slots;
  if (request.log == SlruRequest::Log::parents) return 32;
  const EngineConfig& config = request.core.config;
  return std::clamp<std::uint32_t>(config.buffers / 512, 4, config[kLargestStatusCache]);
}

class Single final : public SlruVariant {
 public:
  explicit Single(const SlruRequest& request)
      : slots_(slots_for(request)),
        lock_(make_lwlock(request.core, request.lock_name)),
        counter_(request.core.arena.make<SlruAgeCounter>("SlruShared")) {}

  std::uint32_t slots() const override { return slots_; }
  SlruBank bank_of(std::uint32_t /*page*/) const override { return {lock_, 0, slots_, counter_}; }
  void audit(const Core& core) const override { lock_.audit(core); }

 private:
  std::uint32_t slots_;
  LWLock lock_;
  SlruAgeCounter& counter_;
};

const Register<Single> kSingleVariant({.name = "single", .summary = "one lock and a small cache (up to 16)"});

}  // namespace
}  // namespace contend::ON_MACHINE
