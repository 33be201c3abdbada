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

  // `xids` has room for a snapshot's list, and `changes` for each relation and one more.
  Session(Engine& engine, Backend& backend, Xid* xids, Changes* changes);

  // ---- Round trips. Outside begin() and commit(), a statement is a transaction.

  void begin();
  void commit();

  // SAVEPOINT and RELEASE SAVEPOINT, between begin() and commit(). Savepoints do not nest. A workload that
  // writes inside them must raise needs.savepoints_per_transaction.
  void savepoint();
  void release_savepoint();

  // `bind` locks relations and `execute` does the rest, each under a snapshot of its own.
  template <class Bind, class Execute>
  void statement(Bind bind, Execute execute) {
    const Duration work = connection.draw(Connection::kServerWork);
    machine::work(work / 10);
    if (!in_block_) engine_.locks.begin_transaction(me);
    under_snapshot([&] {
      bind();
      machine::work(work * 3 / 20);
    });
    machine::work(work * 3 / 20);
    under_snapshot([&] {
      machine::work(work / 10);
      execute();
      machine::work(work / 10);
    });
    machine::work(work / 10);
    for (const auto& extension : engine_.extensions) extension->statement_ended(me);
    if (!in_block_) end_transaction();
    machine::work(work * 3 / 10);
    connection.turn_around();
  }

  // ---- Inside a statement

  void lock(RelationId relation, LockMode mode) { engine_.locks.lock_relation(me, relation, mode); }

  void lock(const Table& table, LockMode mode) {
    lock(table.heap, mode);
    lock(table.index, mode);
  }

  std::int64_t select(const Table& table, std::uint32_t key);

  // Adds to the row's value, once every earlier writer of it has ended. `record_size` is that of its WAL
  // record.
  void update(const Table& table, std::uint32_t key, std::int64_t delta, std::uint32_t record_size);
  void insert(const AppendTable& table, std::int64_t value, std::uint32_t record_size);

  // Local work that takes `nominal` at the default `work`.
  void work(Duration nominal) const { machine::work(connection.draw(nominal)); }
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

  enum class Fetch { to_read, to_update };
  // The caller has pinned the heap page and not locked it.
  void prune_on_fetch(const Table& table, const PinnedPage& page, Fetch purpose);
  void prune(const PinnedPage& page);
  static void note_old_version(PageHead& head, std::uint32_t slot, Xid deleter);

  bool append(const PinnedPage& page, std::int64_t value, std::uint32_t record_size);

  // The caller holds the content lock exclusively and has changed the page, whose head is to become `head`.
  void log_change(const PinnedPage& page, PageHead head, RecordType type, std::uint32_t record_size,
                  const Row& row);

  Engine& engine_;
  PageStore& pages_;
  Snapshot snapshot_;
  Changes* changes_;
  bool in_block_ = false;
  bool in_savepoint_ = false;
  Xid subxid_ = Xid::none;  // of the savepoint, once it has written
};

}  // namespace contend::ON_MACHINE
