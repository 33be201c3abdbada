// Removing the row versions that no snapshot can see any more.
//
// As in PostgreSQL, a backend that fetches a row prunes the page if the page is nearly full, its oldest
// deleter is old enough, and the cleanup lock can be had without waiting. A page that others keep pinned is
// therefore seldom pruned, and its version chains grow.
//
// The pages of pgbench's accounts are always full. Those of tellers and branches are nearly full at 204 row
// versions, and until they are pruned a reader touches a cache line for each old version of its row.
#include <bit>

#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint32_t kPruneRecordSize = 58;

std::uint32_t versions_on_page(const Table& table, const PruneHint& hint) {
  return std::min(table.rows, table.rows_per_page) + hint.old_versions;
}

// Less than a tenth of the page is free.
bool is_nearly_full(const Table& table, const PruneHint& hint) {
  return table.packed || versions_on_page(table, hint) > kVersionsPerPage * 9 / 10;
}

}  // namespace

void Session::note_old_version(PageHead& head, std::uint32_t slot, Xid deleter) {
  head.rows_with_older |= std::uint64_t{1} << slot;
  head.hint.old_versions = std::min(head.hint.old_versions + 1, kVersionsPerPage);
  const Xid oldest{head.hint.oldest_deleter};
  head.hint.oldest_deleter = number_of(oldest < Xid::first ? deleter : earliest(oldest, deleter));
}

void Session::prune_on_fetch(const Table& table, const PinnedPage& page, Fetch purpose) {
  const PruneHint hint = pages_.prune_hint(page.frame());
  const Xid deleter{hint.oldest_deleter};
  // A generated page's dead version stands for the last update before the run. Readers would have pruned it
  // long ago, so it is left to updates, and a run that only reads writes nothing.
  if (deleter == Xid::none || (deleter == Xid::frozen && purpose == Fetch::to_read)) return;
  if (!engine_.procs.is_removable(me, snapshot_, deleter) || !is_nearly_full(table, hint)) return;

  const Scope scope("heap_page_prune");
  const Descriptors& buffers = engine_.pool.buffers();
  if (!buffers.try_lock_for_cleanup(me, page.buffer())) return;
  if (is_nearly_full(table, pages_.prune_hint(page.frame()))) prune(table, page);
  buffers.content_lock(page.buffer()).release(me, Mode::exclusive);
}

void Session::prune(const Table& table, const PinnedPage& page) {
  const std::size_t frame = page.frame();
  PageHead head = pages_.head(frame);
  machine::work(me.costs.row_pruning * versions_on_page(table, head.hint));
  Row row;
  Xid oldest_left = Xid::none;
  for (std::uint64_t left = head.rows_with_older; left != 0; left &= left - 1) {
    const auto slot = static_cast<std::uint32_t>(std::countr_zero(left));
    row = pages_.row(frame, slot);
    if (!engine_.procs.is_removable(me, snapshot_, Xid{row.creator})) {
      oldest_left = earliest(Xid{row.creator}, oldest_left);
      continue;
    }
    engine_.visibility.confirm_update(me, table, row);
    row.older = Row::Older::pruned;
    pages_.set_row(frame, slot, row);
    head.rows_with_older &= ~(std::uint64_t{1} << slot);
  }
  const auto versions_left = static_cast<std::uint32_t>(std::popcount(head.rows_with_older));
  if (versions_left == head.hint.old_versions) return;
  head.hint = {number_of(oldest_left), versions_left};
  log_change(page, head, RecordType::prune, kPruneRecordSize, row);
}

}  // namespace contend::ON_MACHINE
