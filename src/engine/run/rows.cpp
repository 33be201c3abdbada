// Reading and changing rows. A row's slot holds its newest version and the one before.

#include "engine/run/session.hpp"
#include "engine/storage/last_leaf.hpp"

namespace contend::ON_MACHINE {
namespace {

static_assert(number_of(Xid::frozen) == kLoadingXid);

constexpr Duration kRecheckWork = 4500ns;  // 20,000 instructions

std::uint32_t slot_of(const Table& table, std::uint32_t key) { return key % table.rows_per_page; }

// The lock on the version of a row that `writer` has replaced. Writers of the next version queue on another.
LockKey version_lock_key(const Table& table, std::uint32_t key, Xid writer) {
  LockKey lock = lock_key(LockTag::Kind::tuple, table.heap, key);
  lock.key.database = number_of(writer);
  lock.hash ^= static_cast<std::uint32_t>(mix(number_of(writer)));
  return lock;
}

// A scan notes a leaf's LSN, to kill dead entries later, and the block number of any other page. An
// index-only scan keeps its leaf pinned, and so has no use for the LSN.
void leave_index_page(const PinnedPage& page, bool notes_lsn) {
  if (notes_lsn) {
    page.read_lsn();
  } else {
    page.look_at_descriptor();
  }
}

}  // namespace

// Descends the index. A parent page is released before its child is locked.
PageId Session::find_heap_page(const Table& table, std::uint32_t key) {
  const Scope scope("_bt_search");
  std::uint32_t block = table.levels.front().first_block;
  for (std::size_t level = 0; level < table.levels.size(); ++level) {
    PinnedPage page(me, engine_.pool, {table.index, block});
    page.lock_until_unpinned(Mode::shared);
    machine::work(me.costs.page_search);
    block = pages_.child(page.frame(), key);
    leave_index_page(page, level + 1 == table.levels.size());
  }
  return {table.heap, block};
}

void Session::read_index(const Table& table, std::uint32_t key, std::uint32_t pages, Scan scan) {
  const Scope scope("_bt_search");
  const bool notes_lsn = scan == Scan::with_heap || index_only_reads_lsn_;
  for (std::uint32_t position = 0; position < pages; ++position) {
    PinnedPage page(me, engine_.pool, table.index_page(key, position));
    page.lock_until_unpinned(Mode::shared);
    machine::work(me.costs.page_search);
    pages_.child(page.frame(), key);
    leave_index_page(page, notes_lsn && position + 1 >= table.levels.size());
  }
}

void Session::insert_into_index(const Table& table, std::uint32_t key, std::uint32_t record_size) {
  const Scope scope("_bt_doinsert");
  const auto above_leaf = static_cast<std::uint32_t>(table.levels.size() - 1);
  const bool is_last_leaf = table.index_page(key, above_leaf) == table.index_page(table.rows - 1, above_leaf);
  if (!is_last_leaf || table.levels.size() < kDepthForLastLeafShortcut) read_index(table, key, above_leaf);
  PinnedPage leaf(me, engine_.pool, table.index_page(key, above_leaf));
  leaf.lock_until_unpinned(Mode::exclusive);
  machine::work(me.costs.page_search + me.costs.page_change);
  log_change(leaf, pages_.head(leaf.frame()), RecordType::insert, record_size, {.key = key});
}

// Returns nothing if the row has changed twice since the snapshot.
std::optional<Visibility::Version> Session::read_visible(const Table& table, const PinnedPage& page,
                                                         std::uint32_t key) {
  const HeldLock content = page.lock(Mode::shared);
  machine::work(me.costs.row_fetch);
  const Row row = pages_.follow_chain(page.frame(), slot_of(table, key));
  expect(row.key == key, "the index led to the wrong row");
  return engine_.visibility.visible_version(me, snapshot_, table, engine_.visibility.with_past(table, row));
}

std::int64_t Session::select(const Table& table, std::uint32_t key) {
  return fetch(table, find_heap_page(table, key), key);
}

// One row of each page is tested for visibility, and stands for the others.
void Session::read_heap(const Table& table, std::uint32_t key, std::uint32_t pages) {
  for (std::uint32_t position = 0; position < pages; ++position) {
    const PageId page = table.heap_page(key, position);
    fetch(table, page, std::min(page.block * table.rows_per_page + slot_of(table, key), table.rows - 1));
  }
}

std::int64_t Session::fetch(const Table& table, PageId heap_page, std::uint32_t key) {
  const Scope scope("heap_fetch");
  const PinnedPage page(me, engine_.pool, heap_page);
  prune_on_fetch(table, page, Fetch::to_read);
  for (;;) {
    if (const std::optional<Visibility::Version> version = read_visible(table, page, key))
      return version->value;
    engine_.procs.take_snapshot(me, snapshot_);
  }
}

void Session::log_change(const PinnedPage& page, PageHead head, RecordType type, std::uint32_t record_size,
                         const Row& row) {
  expect(record_size >= kShortestRecord && record_size <= kLongestRecord,
         "a workload asked for a WAL record outside 56 to 2048 bytes");
  const std::size_t frame = page.frame();
  std::array<std::byte, kLongestRecord> room;  // only the part that is logged is filled
  const std::span<std::byte> payload(room.data(), record_size - sizeof(RecordHeader));
  std::fill(std::ranges::copy(bytes_of(row), payload.begin()).out, payload.end(), std::byte{});
  page.mark_dirty();
  head.lsn =
      offset_of(engine_.wal.insert(me, type, payload, Wal::ChangedPage{Lsn{head.lsn}, pages_.image(frame)}));
  pages_.set_head(frame, head);
}

void Session::wait_for_writer(Xid writer) {
  for (;;) {
    engine_.locks.wait_for_transaction(me, writer);
    if (!engine_.procs.is_in_progress(me, snapshot_, writer)) return;
    // A subtransaction gives up its lock at RELEASE, but runs on as part of its parent.
    writer = engine_.procs.topmost(me, writer, snapshot_.xmin());
  }
}

void Session::update(const Table& table, std::uint32_t key, std::int64_t delta, std::uint32_t record_size) {
  expect(find_heap_page(table, key) == table.heap_page(key, 0), "the index led to the wrong page");
  update_rows(table, key, 1, delta, record_size);
}

// As in PostgreSQL, the scan pins each page once, and the update pins it again for each row.
void Session::update_rows(const Table& table, std::uint32_t first_key, std::uint32_t count,
                          std::int64_t delta, std::uint32_t record_size, Change change) {
  const Scope scope("heap_update");
  for (std::uint32_t key = first_key, end = first_key + count; key < end;) {
    const PageId heap_page = table.heap_page(key, 0);
    const PinnedPage found(me, engine_.pool, heap_page);
    prune_on_fetch(table, found, Fetch::to_update);
    do {
      if (refetches_rows_ && change == Change::update)
        read_visible(table, {me, engine_.pool, heap_page}, key);
      update_row(table, found, heap_page, key++, delta, record_size);
    } while (key < end && slot_of(table, key) != 0);
  }
}

void Session::update_row(const Table& table, const PinnedPage& found, PageId heap_page, std::uint32_t key,
                         std::int64_t delta, std::uint32_t record_size) {
  const std::optional<Visibility::Version> seen = read_visible(table, found, key);
  const Xid own = ensure_xid();

  const PinnedPage page(me, engine_.pool, heap_page);
  std::optional<BriefLock> turn;  // queues the writers that found the same version
  for (Xid ended = seen ? seen->creator : Xid::none;;) {
    HeldLock content = page.lock(Mode::exclusive);
    const Row row = engine_.visibility.with_past(table, pages_.row(page.frame(), slot_of(table, key)));
    const Xid writer{row.creator};
    const bool is_own = engine_.procs.is_own(me, writer);
    if (!is_own && writer != ended && engine_.procs.is_in_progress(me, snapshot_, writer)) {
      content.release();
      turn.emplace(me, engine_.locks, version_lock_key(table, key, writer), LockMode::exclusive);
      wait_for_writer(writer);
      ended = writer;
      continue;
    }
    if (!is_own) engine_.visibility.confirm_commit(me, table, row);
    machine::work(me.costs.row_update);
    Row changed =
        is_own ? row : Row{key, number_of(own), row.value, row.value, row.creator, Row::Older::kept};
    changed.value += delta;
    pages_.set_row(page.frame(), slot_of(table, key), changed);
    PageHead head = pages_.head(page.frame());
    note_old_version(head, slot_of(table, key), Xid{changed.creator});
    log_change(page, head, RecordType::update, record_size, changed);
    changes_[table.heap].totals.sum += delta;
    if (is_own || (seen && seen->creator == writer)) return;
    content.release();
    turn.reset();
    return recheck_row(table, heap_page, key);
  }
}

// A writer that finds a newer version than its snapshot sees locks that version, logs the lock, and runs its
// plan again. PostgreSQL does so before it updates the row. Other writers wait for the row in either order.
void Session::recheck_row(const Table& table, PageId heap_page, std::uint32_t key) {
  const Scope scope("EvalPlanQual");
  {
    PinnedPage page(me, engine_.pool, heap_page);
    page.lock_until_unpinned(Mode::exclusive);
    machine::work(me.costs.page_change);
    log_change(page, pages_.head(page.frame()), RecordType::row_lock, kShortestRecord, {.key = key});
  }
  work(kRecheckWork);
  read_visible(table, {me, engine_.pool, heap_page}, key);
}

}  // namespace contend::ON_MACHINE
