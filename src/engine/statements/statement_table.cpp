// PostgreSQL uses the same hash table here as for the buffer mapping, so a search and a change cost as much.
#include "engine/statements/statement_table.hpp"

#include <numeric>

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr double kUsageDecay = 0.99;
constexpr std::uint32_t kEvictedPercent = 5;
constexpr std::uint32_t kMinEvicted = 10;

}  // namespace

StatementTable::StatementTable(Core& core)
    : capacity_(core.config.max_statements),
      lock_(make_lwlock(core, "pg_stat_statements")),
      shared_(core.arena.make<Shared>("pgssSharedState")),
      entries_(core, "pgssEntry", capacity_ + 1),
      buckets_(core.arena.zeroed_array<Bucket>("pg_stat_statements hash", std::bit_ceil(capacity_))),
      by_usage_(
          reinterpret_cast<std::uint32_t*>(core.arena.allocate_private(capacity_ * sizeof(std::uint32_t))),
          capacity_) {
  for (std::uint32_t entry = 1; entry < capacity_; ++entry) entries_[entry].link.set(entry + 1);
  shared_.first_free.set(1);
}

StatementTable::Use::Use(Backend& me, const StatementTable& table, std::uint64_t query)
    : table_(table), query_(query), held_(std::in_place, me, table.lock_, Mode::shared) {
  machine::work(me.costs.mapping_lookup);
  entry_ = table.link_to(query).get();
  if (entry_ != kNone) return;
  table.store_text(me);
  held_.emplace(me, table.lock_, Mode::exclusive);  // which releases the shared lock first
  entry_ = table.find_or_add(me, query);
}

void StatementTable::Use::add_calls(std::uint64_t calls) const {
  Entry& entry = table_.entries_[entry_];
  expect(entry.query.get() == query_, "a statement was counted in the entry of another query");
  entry.calls.add(calls);
  for (CounterLine& line : entry.lines) line.sum.add(calls);
  entry.usage.add(static_cast<double>(calls));
}

Plain<std::uint32_t>& StatementTable::link_to(std::uint64_t query) const {
  Plain<std::uint32_t>* link = &buckets_[mix(query) & (buckets_.size() - 1)].first;
  for (std::uint32_t entry = 0; (entry = link->get()) != kNone && entries_[entry].query.get() != query;)
    link = &entries_[entry].link;
  return *link;
}

// Reserves room at the end of the file of query texts, and writes there.
void StatementTable::store_text(Backend& me) const {
  const Scope scope("qtext_store");
  shared_.mutex.lock(me);
  shared_.texts.add(1);
  shared_.mutex.unlock();
  machine::work(me.costs.file_call);
}

std::uint32_t StatementTable::find_or_add(Backend& me, std::uint64_t query) const {
  const Scope scope("entry_alloc");
  machine::work(me.costs.mapping_change);
  if (const std::uint32_t added_meanwhile = link_to(query).get(); added_meanwhile != kNone)
    return added_meanwhile;
  if (shared_.first_free.get() == kNone) evict_least_used(me);
  const std::uint32_t number = shared_.first_free.get();
  Entry& entry = entries_[number];
  shared_.first_free.set(entry.link.get());
  entry.link.set(kNone);
  entry.query.set(query);
  entry.calls.set(0);
  for (CounterLine& line : entry.lines) line.sum.set(0);
  entry.usage.set(1);
  link_to(query).set(number);
  return number;
}

// The table is full. Every entry is visited and sorted, while all other backends wait.
void StatementTable::evict_least_used(Backend& me) const {
  const Scope scope("entry_dealloc");
  std::iota(by_usage_.begin(), by_usage_.end(), 1);
  for (const std::uint32_t entry : by_usage_)
    entries_[entry].usage.set(entries_[entry].usage.get() * kUsageDecay);
  std::ranges::sort(by_usage_, {},
                    [&](std::uint32_t entry) { return std::pair(entries_[entry].usage.get(), entry); });
  const std::uint32_t evicted = std::min(capacity_, std::max(kMinEvicted, capacity_ * kEvictedPercent / 100));
  for (const std::uint32_t number : by_usage_.first(evicted)) {
    machine::work(me.costs.mapping_change);
    Entry& entry = entries_[number];
    link_to(entry.query.get()).set(entry.link.get());
    shared_.evicted_calls.add(entry.calls.get());
    entry.link.set(shared_.first_free.get());
    shared_.first_free.set(number);
  }
}

std::uint64_t StatementTable::audit(const Core& core) const {
  lock_.audit(core);
  entries_.audit(core);
  std::uint64_t calls = shared_.evicted_calls.get();
  std::uint32_t seen = 0;
  const auto walk = [&](std::uint32_t first, auto visit) {
    for (std::uint32_t entry = first; entry != kNone && ++seen <= capacity_;
         entry = entries_[entry].link.get())
      visit(entry);
  };
  walk(shared_.first_free.get(), [](std::uint32_t /*entry*/) {});
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    walk(buckets_[i].first.get(), [&](std::uint32_t entry) {
      const std::uint64_t query = entries_[entry].query.get();
      audit_that(link_to(query).get() == entry, "query {} has two entries in pg_stat_statements", query);
      calls += entries_[entry].calls.get();
    });
  }
  audit_that(seen == capacity_, "pg_stat_statements has {} entries in its chains and its free list, not {}",
             seen, capacity_);
  return calls;
}

}  // namespace contend::ON_MACHINE
