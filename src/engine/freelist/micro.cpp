#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

TableShape shape_for(const EngineConfig& config) {
  const auto partitions = std::max(config.buffer_partitions, std::bit_ceil<std::uint32_t>(config.clients));
  return {"entries", "buckets", "freeList", 32 * partitions, 32 * partitions, partitions, 0ns, 0ns};
}

// Each thread keeps to a partition of its own, which stands for holding that partition's lock.
struct TakeEntry {
  Engine& engine;
  TableShape shape = shape_for(engine.core.config);
  EntryStore store{
      engine.core, shape,
      engine.core.arena.zeroed_array<EntryHeader>(shape.name, EntryStore::max_entries(engine.core, shape))};
  std::unique_ptr<FreelistVariant> variant = engine.core.make_variant<FreelistVariant>(store);

  void operator()(Backend& me) const {
    const auto hash = static_cast<std::uint32_t>(me.number);
    variant->give(me, hash, variant->take(me, hash));
  }
};

const RegisterMicroBenchmark<TakeEntry> kFreelistBenchmark({"freelist"});

}  // namespace
}  // namespace contend::native
