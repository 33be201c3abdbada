// The scenarios of the `retag` axis: a whole buffer pool with more pages than buffers.
#include <numeric>

#include "engine/audit.hpp"
#include "engine/engine.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Each page has a counter in its first row, and the model says what it must be. A second copy of a page, a
// dropped write and a page that is retagged under a pin all show as a wrong count.
class SmallPool final : public Scenario {
 public:
  SmallPool(Harness& harness, bool has_hot_page)
      : core_(harness.machine, configure(harness)),
        first_block_(has_hot_page ? harness.inputs.below(kTablePages - kMaxPages) : 0),
        pages_(core_.config.buffers + harness.inputs.between(1, 2)),
        disk_(core_.arena, schema().relations(), kMaxPages),
        wal_(core_, [](Backend& /*me*/) { return 0; }),
        pool_(core_, schema(), disk_, wal_, warm(harness.inputs)) {
    pool_.forbid_untagged_pins();
    if (has_hot_page) make_hot(static_cast<BufferId>(harness.inputs.below(core_.config.buffers - 1)));
    for (int i = 0; i < core_.config.clients; ++i) {
      if (i == 2 && harness.inputs.one_in(4)) {
        harness.spawn(core_, "checkpointer",
                      [this](Backend& me, Inputs& /*inputs*/) { pool_.checkpoint(me); });
        continue;
      }
      harness.spawn(core_, "backend", [this](Backend& me, Inputs& inputs) {
        for (int visits = inputs.between(1, 3); visits > 0; --visits) visit(me, inputs);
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
  static constexpr std::uint32_t kMaxPages = 5;
  static constexpr std::uint32_t kTablePages = 64;  // so that the pages' hash values vary
  static constexpr int kEarlierReads = 3;

  // With fewer buffers than backends, a sweep that holds a lock could wait for a pin whose holder needs it.
  static const EngineConfig& configure(Harness& harness) {
    const int clients = harness.inputs.between(2, 3);
    harness.config.buffers = clients;
    harness.config.buffer_partitions = harness.inputs.one_of({1, 2, 2, 4});
    return harness.config_for(clients);
  }

  static const Schema& schema() {
    static const std::unique_ptr<Schema> one_table = [] {
      auto made = std::make_unique<Schema>();
      made->table("counters", kTablePages * Table::kRowsPerPage, false);
      return made;
    }();
    return *one_table;
  }

  PageId page_of(std::uint32_t number) const {
    return {schema().tables().front().heap, first_block_ + number};
  }

  // Every backend has read the page often before, and will again. Its usage count has worn off since.
  void make_hot(BufferId buffer) {
    const Descriptors& buffers = pool_.buffers();
    const PageId page = buffers[buffer].tag.get().page;
    hot_ = page.block - first_block_;
    for (int read = 0; read < kEarlierReads * core_.config.clients; ++read) {
      Backend& reader = core_.backend(read / kEarlierReads);
      buffers.unpin(reader, pool_.read(reader, page));
    }
    BufferState state = buffers.lock_header(core_.startup(), buffer);
    while (state.usage() > 0) state = state.aged();
    buffers.unlock_header(buffer, state);
  }

  WarmPool warm(Inputs& inputs) const {
    WarmPool pool;
    const std::uint32_t first = inputs.below(pages_);
    const std::uint32_t filled = core_.config.buffers - (inputs.one_in(4) ? 1 : 0);
    for (std::uint32_t i = 0; i < filled; ++i)
      pool.push_back({page_of((first + i) % pages_), inputs.one_of({0U, 0U, 1U})});
    return pool;
  }

  void visit(Backend& me, Inputs& inputs) {
    const std::uint32_t block = hot_ && inputs.one_in(3) ? *hot_ : inputs.below(pages_);
    const bool changes = inputs.one_in(3);
    trace_note("{} block {}, of partition {}", changes ? "changes" : "reads", page_of(block).block,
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
    if (!inputs.one_in(4)) return;
    PageHead head = pool_.pages().head(page.frame());
    head.lsn = offset_of(wal_.insert(me, RecordType::update, {}));
    pool_.pages().set_head(page.frame(), head);
  }

  Core core_;
  std::uint32_t first_block_;
  std::uint32_t pages_;
  std::optional<std::uint32_t> hot_;
  Disk disk_;
  Wal wal_;
  BufferPool pool_;
  std::array<std::int64_t, kMaxPages> counts_{};
};

const RegisterScenario<SmallPool, false> kSmallPool(
    {"pool",
     "backends and a checkpointer use 3 to 5 pages through 2 or 3 buffers",
     {"retag", "clock", "pin", "freelist"},
     {"lwlock", "wal"},
     60});
const RegisterScenario<SmallPool, true> kHotPage(
    {"hot-page",
     "a page that every backend has often read is evicted as they read it again",
     {"retag"},
     {"clock", "pin", "freelist", "lwlock", "wal"},
     40});

}  // namespace
}  // namespace contend::checking
