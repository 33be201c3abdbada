// Beginning and ending transactions.
#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {

Session::Session(Engine& engine, Backend& backend, Xid* xids, Changes* changes)
    : me(backend),
      connection(engine.core.config),
      engine_(engine),
      pages_(engine.pool.pages()),
      snapshot_(xids),
      changes_(changes) {
  for (const AppendTable& table : engine.schema.append_tables()) changes_[table.heap] = {};
}

void Session::begin() {
  work(Connection::kServerWork / 2);
  engine_.locks.begin_transaction(me);
  in_block_ = true;
  work(Connection::kServerWork / 2);
  connection.turn_around();
}

void Session::commit() {
  work(Connection::kServerWork / 2);
  end_transaction();
  in_block_ = false;
  work(Connection::kServerWork / 2);
  connection.turn_around();
}

void Session::ensure_xid() {
  if (me.xid != Xid::none) return;
  engine_.procs.assign_xid(me);
  engine_.locks.lock_own_xid(me);
}

// The order matters: durable before visible, and visible before those who wait for the XID go on.
void Session::end_transaction() {
  const Scope scope("CommitTransaction");
  if (me.xid != Xid::none) {
    constexpr std::array<std::byte, 10> kCommitRecord{};
    const Lsn end = engine_.wal.insert(me, RecordType::commit, kCommitRecord);
    if (me.core.config.wal.synchronous_commit) {
      engine_.wal.flush(me, end);
      expect(engine_.wal.is_durable(end), "a commit was acknowledged before its record was flushed");
    } else {
      engine_.wal.request_write(me, end);
    }
    Acknowledged& acknowledged = engine_.acknowledged[me];
    acknowledged = {
        acknowledged.commits + 1, acknowledged.xid_checksum + mix(number_of(me.xid)), {me.xid, end}};
  }
  engine_.procs.commit(me);
  engine_.locks.end_transaction(me);
}

void Session::reconnect() {
  engine_.procs.disconnect(me, me.number);
  machine::work(me.costs.connection);
  snapshot_.stamp = 0;
  engine_.procs.connect(me, me.number);
}

}  // namespace contend::ON_MACHINE
