// Adding rows to a table, and pages when those are full.
#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {

bool Session::append(const PinnedPage& page, std::int64_t value, std::uint32_t record_size) {
  const HeldLock content = page.lock(Mode::exclusive);
  const Row row{.creator = number_of(me.xid), .value = value};
  if (!pages_.append(page.frame(), row)) return false;
  machine::work(me.costs.page_change);
  PageHead head = pages_.head(page.frame());
  // A page's first record makes it anew in recovery, so it needs no image.
  if (head.lsn == PageHead().lsn) head.lsn = ~std::uint64_t{0};
  log_change(page, head, RecordType::insert, record_size, row);
  return true;
}

// Each session fills a page of its own.
void Session::insert(const AppendTable& table, std::int64_t value, std::uint32_t record_size) {
  const Scope scope("heap_insert");
  ensure_xid();
  Changes& changes = changes_[table.heap];
  ++changes.totals.rows;
  changes.totals.sum += value;
  if (changes.target_block != kNoBlock &&
      append({me, engine_.pool, {table.heap, changes.target_block}}, value, record_size))
    return;

  std::optional<BriefLock> extending(std::in_place, me, engine_.locks,
                                     lock_key(LockTag::Kind::extension, table.heap), LockMode::exclusive);
  changes.target_block = engine_.add_block(table.heap);
  const PinnedPage page(me, engine_.pool, {table.heap, changes.target_block}, PinnedPage::New());
  extending.reset();
  expect(append(page, value, record_size), "a new page was full");
}

}  // namespace contend::ON_MACHINE
