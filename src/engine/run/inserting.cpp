// Adding rows to a table, and pages when those are full.
#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {

bool Session::append(const PinnedPage& page, std::int64_t value, std::uint32_t record_size) {
  const HeldLock content = page.lock(Mode::exclusive);
  const Row row{.creator = number_of(me.xid), .value = value};
  if (!pages_.append(page.frame(), row)) return false;
  machine::work(me.costs.page_change);
  PageHead head = pages_.head(page.frame());
  // Recovery initializes the page when it replays the first record, so that needs no full-page image.
  if (head.lsn == PageHead().lsn) head.lsn = ~std::uint64_t{0};
  log_change(page, head, RecordType::insert, record_size, row);
  return true;
}

// A session keeps to one page until that is full. Then it asks the free space map, and extends the table only
// if the map knows no page with room.
void Session::insert(const AppendTable& table, std::int64_t value, std::uint32_t record_size) {
  const Scope scope("heap_insert");
  ensure_xid();
  Changes& changes = changes_[table.heap];
  ++changes.totals.rows;
  changes.totals.sum += value;
  const auto append_to = [&](std::uint32_t block) {
    changes.target_block = block;
    return append({me, engine_.pool, {table.heap, block}}, value, record_size);
  };
  if (changes.target_block != kNoBlock && append_to(changes.target_block)) return;
  while (!append_to(engine_.extender.next_target(me, table.heap, changes.target_block).block())) {
  }
}

}  // namespace contend::ON_MACHINE
