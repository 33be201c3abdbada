#include "engine/snapshot/visibility.hpp"

#include <bit>
#include <cmath>

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint64_t kMaxHints = 1 << 20;

std::span<Gauge<Xid>> allocate_hints(Arena& arena, std::uint64_t rows) {
  const std::size_t count = std::bit_ceil(std::min(rows, kMaxHints));
  return {reinterpret_cast<Gauge<Xid>*>(arena.allocate_private(count * sizeof(Gauge<Xid>))), count};
}

std::uint64_t hash_of(const Table& table, const Row& row) {
  return mix(std::uint64_t{table.heap} << 32 | row.key);
}

// Each transaction updates one of `targets` rows or pages at random. The number of transactions between two
// updates of the same target is then exponentially distributed, with a mean of `targets`.
std::uint64_t transactions_between_updates(std::uint32_t targets, std::uint32_t random) {
  return static_cast<std::uint64_t>(-std::log((random + 0.5) * 0x1p-32) * targets);
}

}  // namespace

Visibility::Visibility(Core& core, ProcArray& procs, std::uint64_t changeable_rows)
    : procs_(procs),
      has_past_(core.config.long_transaction > 0),
      hints_(allocate_hints(core.arena, changeable_rows)) {}

// The past updates added 0, so that the audits' sums hold. The long transaction prevents the pruning of their
// old versions.
Row Visibility::draw_past(const Table& table, Row row) const {
  const std::uint64_t random = hash_of(table, row);
  const std::uint64_t last =
      transactions_between_updates(table.rows, static_cast<std::uint32_t>(random >> 32));
  row.creator = number_of(procs_.past_xid(last));
  if (Xid{row.creator} == Xid::frozen) return row;
  const std::uint64_t gap = transactions_between_updates(table.rows, static_cast<std::uint32_t>(mix(random)));
  row.older_creator = number_of(procs_.past_xid(last + 1 + gap));
  row.older_value = row.value;
  row.older = Row::Older::kept;
  return row;
}

void Visibility::confirm_commit(Backend& me, const Table& table, const Row& row) {
  const Xid creator{row.creator};
  if (creator == Xid::frozen) return;
  Gauge<Xid>& hint = hints_[hash_of(table, row) & (hints_.size() - 1)];
  if (hint.get() == creator) return;
  expect(procs_.has_committed(me, creator), "a transaction is taken for ended that has not committed");
  hint.set(creator);
}

// A page that the run has not changed yet was last updated before the run, and has no hint for that update.
// The larger the table, the older that update is, and the likelier its status is to have left the cache.
void Visibility::confirm_update(Backend& me, const Table& table, const Row& row) {
  if (Xid{row.creator} != Xid::frozen || has_past_) return confirm_commit(me, table, row);
  const auto random = static_cast<std::uint32_t>(hash_of(table, row) >> 32);
  const Xid updater = procs_.xid_before_run(transactions_between_updates(table.heap_pages(), random));
  expect(procs_.has_committed(me, updater), "a transaction from before the run has not committed");
}

// As in PostgreSQL, the older version comes first, and the newer one's creator is tested once as its deleter
// and once more as a creator. With an overflowed snapshot, each test is a lookup in pg_subtrans.
std::optional<Visibility::Version> Visibility::visible_version(Backend& me, const Snapshot& snapshot,
                                                               const Table& table, const Row& row) {
  const Xid creator{row.creator};
  if (creator == Xid::frozen) return Version{row.value, creator};
  const bool is_own = procs_.is_own(me, creator);
  if (row.older == Row::Older::kept) {
    const bool older_exists = !procs_.is_running(me, snapshot, Xid{row.older_creator});
    if (older_exists && !is_own && procs_.is_running(me, snapshot, creator))
      return Version{row.older_value, Xid{row.older_creator}};
  }
  if (is_own) return Version{row.value, creator};
  if (procs_.is_running(me, snapshot, creator)) {
    expect(row.older == Row::Older::kept, "a row version was pruned while a snapshot could still see it");
    return std::nullopt;
  }
  confirm_commit(me, table, row);
  return Version{row.value, creator};
}

}  // namespace contend::ON_MACHINE
