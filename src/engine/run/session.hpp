// One client's session: what a workload writes its transactions with.
#pragma once

#include "engine/engine.hpp"
#include "engine/run/connection.hpp"

namespace contend::ON_MACHINE {

class Session {
 public:
  // What a session has added to a relation, for the audit to find on disk.
  struct Changes {
    std::uint32_t target_block = kNoBlock;  // of an append table
    RowTotals totals;
  };

  // The sizes that the WAL record of a change may have.
  static constexpr std::uint32_t kShortestRecord = sizeof(RecordHeader) + sizeof(Row);
  static constexpr std::uint32_t kLongestRecord = 2048;

  // `xids` has room for a snapshot's list, and `changes` for each relation and one more.
  Session(Engine& engine, Backend& backend, Xid* xids, Changes* changes);

  // ---- Round trips. Outside begin() and commit(), a statement is a transaction.

  void begin(RoundTrip trip = kBeginTrip);
  void commit(RoundTrip trip = kCommitTrip);

  // SAVEPOINT and RELEASE SAVEPOINT, between begin() and commit(). Savepoints do not nest: a new one ends the
  // one before. A workload that writes inside them must raise needs.savepoints_per_transaction.
  void savepoint(RoundTrip trip = {});
  void release_savepoint(RoundTrip trip = {});

  // `bind` locks relations and `execute` does the rest, each under a snapshot of its own. The work between
  // them is spread as in a prepared SELECT of PostgreSQL 15.
  template <class Bind, class Execute>
  void statement(Bind bind, Execute execute, RoundTrip trip = {}) {
    const Duration work = connection.draw(trip.server);
    const auto spend_percent = [&](int share) { machine::work(work * share / 100); };
    spend_percent(20);
    if (!in_block_) engine_.locks.begin_transaction(me);
    under_snapshot([&] {
      bind();
      spend_percent(7);
    });
    spend_percent(2);
    under_snapshot([&] {
      spend_percent(38);
      execute();
      spend_percent(10);
      for (const auto& extension : engine_.extensions) extension->statement_ended(me);
      spend_percent(4);
    });
    spend_percent(3);
    if (!in_block_) end_transaction();
    spend_percent(16);
    connection.turn_around(trip.client);
  }

  // ---- Inside a statement

  void lock(RelationId relation, LockMode mode) { engine_.locks.lock_relation(me, relation, mode); }

  void lock(const Table& table, LockMode mode) {
    lock(table.heap, mode);
    lock(table.index, mode);
  }

  std::int64_t select(const Table& table, std::uint32_t key);

  // Adds `delta` to the row's value, after waiting for every earlier writer of the row to end. `record_size`
  // is the size of the WAL record.
  void update(const Table& table, std::uint32_t key, std::int64_t delta, std::uint32_t record_size);
  void insert(const AppendTable& table, std::int64_t value, std::uint32_t record_size);

  // The parts of a plan, for a workload that does more than look up one row. The pages are those of
  // Table::index_page and Table::heap_page.
  enum class Scan { with_heap, index_only };
  void read_index(const Table& table, std::uint32_t key, std::uint32_t pages, Scan scan = Scan::with_heap);
  void read_heap(const Table& table, std::uint32_t key, std::uint32_t pages);
  enum class Change { update, row_lock };
  // Updates adjacent rows, in ascending order, without reading the index.
  void update_rows(const Table& table, std::uint32_t first_key, std::uint32_t count, std::int64_t delta,
                   std::uint32_t record_size, Change change = Change::update);
  // Locks, dirties and logs the key's leaf as an insertion does. The leaf's entries stay as they are.
  void insert_into_index(const Table& table, std::uint32_t key, std::uint32_t record_size);
  // Logs this many bytes, in as few records as can hold them, without changing a page.
  void write_wal(std::uint32_t bytes);

  // Local work that takes `nominal` at the default `work`.
  void work(Duration nominal) const { machine::work(connection.draw(nominal)); }
  // The plan goes through this many partitions. For each, PostgreSQL 15 holds about 6 kB of executor state,
  // plan and relation cache, by pg_backend_memory_contexts.
  static void visit_partitions(std::uint32_t count) {
    machine::use_private_memory(std::size_t{count} * 6 * 1024);
  }
  static std::uint32_t random_below(std::uint32_t bound) {
    return static_cast<std::uint32_t>(machine::random().below(bound));
  }

  // The variant of an axis whose interface derives from Extension.
  template <class Interface>
  Interface& extension() const {
    for (const auto& candidate : engine_.extensions) {
      if (auto* found = dynamic_cast<Interface*>(candidate.get())) return *found;
    }
    machine::fail("a workload needs an axis that has no variants");
  }

  // ---- Between transactions

  void reconnect();
  const Changes& changes(RelationId relation) const { return changes_[relation]; }

  Backend& me;
  Connection connection;

 private:
  static constexpr std::uint32_t kNoBlock = ~0U;

  template <class Body>
  void under_snapshot(Body body) {
    engine_.procs.take_snapshot(me, snapshot_);
    body();
    engine_.procs.release_snapshot(me);
  }

  void end_transaction();
  void end_savepoint();
  Lsn log_commit();
  // Returns the XID under which a change is made now: that of the savepoint, if there is one.
  Xid ensure_xid();
  void wait_for_writer(Xid writer);
  PageId find_heap_page(const Table& table, std::uint32_t key);
  std::optional<Visibility::Version> read_visible(const Table& table, const PinnedPage& page,
                                                  std::uint32_t key);
  std::int64_t fetch(const Table& table, PageId heap_page, std::uint32_t key);
  // The caller has pinned the row's page as `found`.
  void update_row(const Table& table, const PinnedPage& found, PageId heap_page, std::uint32_t key,
                  std::int64_t delta, std::uint32_t record_size);
  void recheck_row(const Table& table, PageId heap_page, std::uint32_t key);

  enum class Fetch { to_read, to_update };
  // The caller has pinned the heap page and not locked it.
  void prune_on_fetch(const Table& table, const PinnedPage& page, Fetch purpose);
  void prune(const Table& table, const PinnedPage& page);
  static void note_old_version(PageHead& head, std::uint32_t slot, Xid deleter);

  bool append(const PinnedPage& page, std::int64_t value, std::uint32_t record_size);

  // The caller holds the content lock exclusively and has changed the page, whose head is to become `head`.
  void log_change(const PinnedPage& page, PageHead head, RecordType type, std::uint32_t record_size,
                  const Row& row);

  Engine& engine_;
  PageStore& pages_;
  Snapshot snapshot_;
  Changes* changes_;
  bool refetches_rows_;
  bool index_only_reads_lsn_;
  bool in_block_ = false;
  bool in_savepoint_ = false;
  Xid subxid_ = Xid::none;  // of the savepoint, once it has written
};

}  // namespace contend::ON_MACHINE
