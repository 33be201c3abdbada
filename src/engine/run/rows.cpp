// Reading and changing rows. A row's slot holds its newest version and the one before.

#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {
namespace {

static_assert(number_of(Xid::frozen) == kLoadingXid);

constexpr std::uint32_t kLongestRecord = 256;

std::uint32_t slot_of(std::uint32_t key) { return key % Table::kRowsPerPage; }

}  // namespace

// A parent is let go before its child is locked.
PageId Session::find_heap_page(const Table& table, std::uint32_t key) {
  const Scope scope("_bt_search");
  std::uint32_t block = table.levels.front().first_block;
  for (std::size_t level = 0; level < table.levels.size(); ++level) {
    PinnedPage page(me, engine_.pool, {table.index, block});
    page.lock_until_unpinned(Mode::shared);
    machine::work(me.costs.page_search);
    block = pages_.child(page.frame(), key);
    if (level + 1 == table.levels.size()) page.read_lsn();  // a scan notes it, to kill dead entries later
  }
  return {table.heap, block};
}

// Returns nothing if the row has changed twice since the snapshot.
std::optional<std::int64_t> Session::read_visible(const PinnedPage& page, std::uint32_t key) {
  const HeldLock content = page.lock(Mode::shared);
  machine::work(me.costs.page_search);
  const Row row = pages_.follow_chain(page.frame(), slot_of(key));
  expect(row.key == key, "the index led to the wrong row");
  if (engine_.procs.is_visible(me, snapshot_, Xid{row.creator})) return row.value;
  expect(row.older == Row::Older::kept, "a row version was pruned while a snapshot could still see it");
  if (engine_.procs.is_visible(me, snapshot_, Xid{row.older_creator})) return row.older_value;
  return std::nullopt;
}

std::int64_t Session::select(const Table& table, std::uint32_t key) {
  const PageId heap_page = find_heap_page(table, key);
  const Scope scope("heap_fetch");
  const PinnedPage page(me, engine_.pool, heap_page);
  prune_on_fetch(table, page, Fetch::to_read);
  for (;;) {
    if (const std::optional<std::int64_t> value = read_visible(page, key)) return *value;
    engine_.procs.take_snapshot(me, snapshot_);
  }
}

void Session::log_change(const PinnedPage& page, PageHead head, RecordType type, std::uint32_t record_size,
                         const Row& row) {
  expect(record_size >= sizeof(RecordHeader) + sizeof row && record_size <= kLongestRecord,
         "a workload asked for a WAL record outside 56 to 256 bytes");
  const std::size_t frame = page.frame();
  const struct {
    Row row;
    std::array<std::byte, kLongestRecord - sizeof(RecordHeader) - sizeof(Row)> filler;
  } payload{row, {}};
  page.mark_dirty();
  head.lsn = offset_of(engine_.wal.insert(me, type, bytes_of(payload, record_size - sizeof(RecordHeader)),
                                          Wal::ChangedPage{Lsn{head.lsn}, pages_.image(frame)}));
  pages_.set_head(frame, head);
}

void Session::update(const Table& table, std::uint32_t key, std::int64_t delta, std::uint32_t record_size) {
  const PageId heap_page = find_heap_page(table, key);
  const Scope scope("heap_update");
  const PinnedPage found(me, engine_.pool, heap_page);
  prune_on_fetch(table, found, Fetch::to_update);
  read_visible(found, key);
  ensure_xid();

  const PinnedPage page(me, engine_.pool, heap_page);
  std::optional<BriefLock> turn;  // queues the writers of this row, so that a commit wakes one and not all
  for (Xid ended = Xid::none;;) {
    HeldLock content = page.lock(Mode::exclusive);
    const Row row = pages_.row(page.frame(), slot_of(key));
    const Xid writer{row.creator};
    if (writer != me.xid && writer != ended && snapshot_.is_running(writer)) {
      content.release();
      if (!turn)
        turn.emplace(me, engine_.locks, lock_key(LockTag::Kind::tuple, table.heap, key), LockMode::exclusive);
      engine_.locks.wait_for_transaction(me, writer);
      ended = writer;
      continue;
    }
    machine::work(me.costs.page_change);
    Row changed = writer == me.xid ? row : Row{key,       number_of(me.xid), row.value,
                                               row.value, row.creator,       Row::Older::kept};
    changed.value += delta;
    pages_.set_row(page.frame(), slot_of(key), changed);
    PageHead head = pages_.head(page.frame());
    note_old_version(head, slot_of(key), Xid{changed.creator});
    log_change(page, head, RecordType::update, record_size, changed);
    changes_[table.heap].totals.sum += delta;
    return;
  }
}

}  // namespace contend::ON_MACHINE
