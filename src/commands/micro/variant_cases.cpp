// One operation for each axis, run on every variant in the registry.
#include <bit>
#include <vector>

#include "engine/common/trial.hpp"
#include "commands/micro/bench.hpp"

namespace contend::native::micro {
namespace {

// Through the handle, with the bookkeeping that the engine pays for too.
class TakeLWLock {
 public:
  TakeLWLock(Bench& bench, Mode mode) : lock_(make_lwlock(bench.engine.core, "measured")), mode_(mode) {}

  void run(benchmark::State& state, Backend& me) const {
    const LWLock lock = lock_;
    const Mode mode = mode_;
    for (auto iteration : state) {
      lock.acquire(me, mode);
      lock.release(me, mode);
    }
  }

 private:
  LWLock lock_;
  Mode mode_;
};

struct PinBuffer {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    const Descriptors& buffers = bench.engine.pool.buffers();
    for (auto iteration : state) {
      buffers.pin(me, BufferId{});
      buffers.unpin(me, BufferId{});
    }
  }
};

// Nobody uses the buffers, so after a few laps each tick finds a victim.
struct TakeVictim {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    BufferPool& pool = bench.engine.pool;
    for (auto iteration : state) pool.buffers().unpin(me, pool.clean_victim(me).buffer);
  }
};

// Maps pages that are not in the pool, and does not read them.
class Retag {
 public:
  explicit Retag(Bench& bench)
      : pool_(bench.engine.pool),
        variant_(Registry<RetagVariant>::make(bench.config.variant(Axis::retag), pool_)),
        unknown_relation_(bench.mix.schema().relations() + 1) {}

  void run(benchmark::State& state, Backend& me) const {
    PageId page{unknown_relation_ + me.number, 0};
    for (auto iteration : state) {
      pool_.buffers().unpin(me, variant_->install(me, key_of(page)));
      ++page.block;
    }
  }

 private:
  BufferPool& pool_;
  std::unique_ptr<RetagVariant> variant_;
  RelationId unknown_relation_;
};

// Each thread keeps to a partition of its own, which stands for holding that partition's lock.
class TakeEntry {
 public:
  explicit TakeEntry(Bench& bench) : TakeEntry(bench.engine.core, shape_for(bench.config)) {}

  void run(benchmark::State& state, Backend& me) const {
    const auto hash = static_cast<std::uint32_t>(me.number);
    for (auto iteration : state) variant_->give(me, hash, variant_->take(me, hash));
  }

 private:
  TakeEntry(Core& core, const TableShape& shape)
      : store_(core, shape,
               core.arena.zeroed_array<EntryHeader>(shape.name, EntryStore::most_entries(core, shape))),
        variant_(Registry<FreelistVariant>::make(core.config.variant(Axis::freelist), store_)) {}

  static TableShape shape_for(const EngineConfig& config) {
    const auto partitions = std::max(config.buffer_partitions, std::bit_ceil<std::uint32_t>(config.clients));
    return {"entries", "buckets", "freeList", 32 * partitions, 32 * partitions, partitions, 0ns, 0ns};
  }

  EntryStore store_;
  std::unique_ptr<FreelistVariant> variant_;
};

// Nobody flushes, so whoever needs a page of the ring writes the old one to memory.
struct InsertRecord {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    const std::array<std::byte, 64 - sizeof(RecordHeader)> payload{};
    for (auto iteration : state) bench.engine.wal.insert(me, RecordType::insert, payload);
  }
};

struct TakeSnapshot {
  Bench& bench;

  void run(benchmark::State& state, Backend& me) const {
    std::vector<Xid> running(bench.config.procs());
    Snapshot snapshot(running.data());
    for (auto iteration : state) {
      bench.engine.procs.take_snapshot(me, snapshot);
      bench.engine.procs.release_snapshot(me);
    }
  }
};

// A case named AXIS/VARIANT for each variant.
template <class Case, class... Arguments>
void add_axis(Axis axis, EngineConfig config, const std::string& suffix = "", Arguments... arguments) {
  for (const VariantInfo& info : engine_build().catalog().of(axis)) {
    config.variant(axis) = {info.name, info.default_parameter};
    std::string name = std::string(kAxisNames[static_cast<std::size_t>(axis)]) + '/' + info.name;
    if (info.default_parameter > 0) name += ':' + std::to_string(info.default_parameter);
    add_case<Case>(name + suffix, config, arguments...);
  }
}

}  // namespace

void add_variant_cases() {
  EngineConfig writing = bare_config();
  writing.workloads = {{"insert-10"}};
  EngineConfig crowded = bare_config();
  crowded.idle = 100;

  add_axis<TakeLWLock>(Axis::lwlock, bare_config(), "/shared", Mode::shared);
  add_axis<TakeLWLock>(Axis::lwlock, bare_config(), "/exclusive", Mode::exclusive);
  add_axis<PinBuffer>(Axis::pin, bare_config());
  add_axis<TakeVictim>(Axis::clock, bare_config());
  add_axis<Retag>(Axis::retag, bare_config());
  add_axis<TakeEntry>(Axis::freelist, bare_config());
  add_axis<InsertRecord>(Axis::wal, writing);
  add_axis<TakeSnapshot>(Axis::snapshot, crowded);
}

}  // namespace contend::native::micro
