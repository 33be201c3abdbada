// The scenario of the `retag` axis: a whole buffer pool with more pages than buffers.
#include <numeric>

#include "commands/check/scenario.hpp"
#include "engine/audit.hpp"
#include "engine/engine.hpp"

namespace contend::checking {
namespace {

// Each page has a counter in its first row, and the model says what it must be. A second copy of a page, a
// dropped write and a page that is retagged under a pin all show as a wrong count.
class SmallPool final : public Scenario {
 public:
  explicit SmallPool(Stage& stage)
      : core_(stage.machine, configure(stage)),
        pages_(core_.config.buffers + stage.plot.between(1, 2)),
        disk_(core_.arena, schema().relations(), kMostPages),
        wal_(core_, [](Backend& /*me*/) { return 0; }),
        pool_(core_, schema(), disk_, wal_, warm(stage.plot)) {
    for (int i = 0; i < core_.config.clients; ++i) {
      if (i == 2 && stage.plot.one_in(4)) {
        stage.cast(core_, "checkpointer", [this](Backend& me, Plot& /*plot*/) { pool_.checkpoint(me); });
        continue;
      }
      stage.cast(core_, "backend", [this](Backend& me, Plot& plot) {
        for (int visits = plot.between(1, 3); visits > 0; --visits) visit(me, plot);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    pool_.audit();
    pool_.checkpoint(core_.startup());
    const std::int64_t on_disk = disk_.totals(page_of(0).relation).sum;
    const std::int64_t made = std::accumulate(counts_.begin(), counts_.end(), std::int64_t{0});
    audit_that(on_disk == made, "{} changes were made, but {} have reached the disk", made, on_disk);
  }

 private:
  static constexpr std::uint32_t kMostPages = 5;

  // With fewer buffers than backends, a sweep that holds a lock could wait for a pin whose holder needs it.
  static const EngineConfig& configure(Stage& stage) {
    const int clients = stage.plot.between(2, 3);
    stage.config.buffers = clients;
    stage.config.buffer_partitions = stage.plot.one_of({1, 2, 2, 4});
    return stage.config_for(clients);
  }

  static const Schema& schema() {
    static const std::unique_ptr<Schema> one_table = [] {
      auto made = std::make_unique<Schema>();
      made->table("counters", kMostPages * Table::kRowsPerPage, false);
      return made;
    }();
    return *one_table;
  }

  static PageId page_of(std::uint32_t block) { return {schema().tables().front().heap, block}; }

  WarmPool warm(Plot& plot) const {
    WarmPool pool;
    const std::uint32_t first = plot.below(pages_);
    const std::uint32_t filled = core_.config.buffers - (plot.one_in(4) ? 1 : 0);
    for (std::uint32_t i = 0; i < filled; ++i)
      pool.push_back({page_of((first + i) % pages_), plot.one_of({0U, 0U, 1U})});
    return pool;
  }

  void visit(Backend& me, Plot& plot) {
    const std::uint32_t block = plot.below(pages_);
    const bool changes = plot.one_in(3);
    narrate("{} block {}, of partition {}", changes ? "changes" : "reads", block,
            pool_.partition_of(key_of(page_of(block))));
    const PinnedPage page(me, pool_, page_of(block));
    const HeldLock content = page.lock(changes ? Mode::exclusive : Mode::shared);
    Row row = pool_.pages().row(page.frame(), 0);
    expect(pool_.buffers()[page.buffer()].tag.get().page == page_of(block),
           "a pinned buffer has lost its tag");
    expect(row.value == counts_[block], "a page lacks a change that was made to it");
    if (!changes) return;
    row.value = ++counts_[block];
    pool_.pages().set_row(page.frame(), 0, row);
    page.mark_dirty();
    if (!plot.one_in(4)) return;
    PageHead head = pool_.pages().head(page.frame());
    head.lsn = offset_of(wal_.insert(me, RecordType::update, {}));
    pool_.pages().set_head(page.frame(), head);
  }

  Core core_;
  std::uint32_t pages_;
  Disk disk_;
  Wal wal_;
  BufferPool pool_;
  std::array<std::int64_t, kMostPages> counts_{};
};

const RegisterScenario<SmallPool> kSmallPool(
    {"pool",
     "backends and a checkpointer use 3 to 5 pages through 2 or 3 buffers",
     {Axis::retag, Axis::clock, Axis::pin, Axis::freelist},
     {Axis::lwlock, Axis::wal},
     60});

}  // namespace
}  // namespace contend::checking
