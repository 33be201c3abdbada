// Beginning and ending transactions.
#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kUpdateRefetch("update_refetch", OnOff{}, false,
                             "whether an update reads its row a second time, to copy the other columns");
const Setting kIndexOnlyLsn("index_only_lsn", OnOff{}, true,
                            "whether an index-only scan reads the LSN of each leaf, as other index scans do");

// Only the sizes of the transaction records matter.
constexpr std::array<std::byte, 32 + sizeof(Xid) * kMaxSavepoints> kBlankRecord{};

// A record's data has a header of 2 bytes, or of 5 if it is longer than 255.
std::span<const std::byte> record_with(std::size_t data_size) {
  expect(data_size + 5 <= kBlankRecord.size(), "a transaction wrote in more than 1,000 savepoints");
  return std::span(kBlankRecord).first(data_size + (data_size > 255 ? 5 : 2));
}

LockKey lock_key_of(Xid xid) { return lock_key(LockTag::Kind::transaction, number_of(xid)); }

}  // namespace

Session::Session(Engine& engine, Backend& backend, Xid* xids, Changes* changes)
    : me(backend),
      connection(engine.core.config),
      engine_(engine),
      pages_(engine.pool.pages()),
      snapshot_(xids),
      changes_(changes),
      refetches_rows_(engine.core.config[kUpdateRefetch]),
      index_only_reads_lsn_(engine.core.config[kIndexOnlyLsn]) {
  for (const AppendTable& table : engine.schema.append_tables()) changes_[table.heap] = {};
}

void Session::begin(RoundTrip trip) {
  work(trip.server / 2);
  engine_.locks.begin_transaction(me);
  in_block_ = true;
  work(trip.server / 2);
  connection.turn_around(trip.client);
}

void Session::commit(RoundTrip trip) {
  work(trip.server / 2);
  end_savepoint();
  end_transaction();
  in_block_ = false;
  work(trip.server / 2);
  connection.turn_around(trip.client);
}

void Session::savepoint(RoundTrip trip) {
  expect(in_block_, "a savepoint must lie inside begin() and commit()");
  work(trip.server);
  end_savepoint();
  in_savepoint_ = true;
  connection.turn_around(trip.client);
}

void Session::release_savepoint(RoundTrip trip) {
  work(trip.server / 2);
  end_savepoint();
  work(trip.server / 2);
  connection.turn_around(trip.client);
}

// Whoever waits for the subtransaction wakes, finds it still in progress, and goes on to wait for its parent.
void Session::end_savepoint() {
  in_savepoint_ = false;
  if (subxid_ == Xid::none) return;
  engine_.locks.table().release(me, lock_key_of(std::exchange(subxid_, Xid::none)), LockMode::exclusive);
}

Xid Session::ensure_xid() {
  if (me.xid == Xid::none) {
    engine_.procs.assign_xid(me);
    engine_.locks.lock_own_xid(me);
  }
  if (!in_savepoint_) return me.xid;
  if (subxid_ != Xid::none) return subxid_;
  subxid_ = engine_.procs.assign_subxid(me);
  engine_.locks.table().acquire(me, lock_key_of(subxid_), LockMode::exclusive);
  // A standby can track only so many subtransactions, so their parent is logged for each batch.
  if (const std::size_t batch = me.core.config.slru.cached_subxids;
      engine_.procs.subxids(me).size() % batch == 0)
    engine_.wal.insert(me, RecordType::assignment, record_with(8 + sizeof(Xid) * batch));
  return subxid_;
}

// A commit record holds the commit time. With subtransactions it also holds a word of flags, their count and
// their XIDs.
Lsn Session::log_commit() {
  const std::size_t children = engine_.procs.subxids(me).size();
  return engine_.wal.insert(me, RecordType::commit,
                            record_with(children == 0 ? 8 : 16 + sizeof(Xid) * children));
}

void Session::write_wal(std::uint32_t bytes) {
  static_assert(kLongestRecord <= kBlankRecord.size());
  const std::uint32_t records = (bytes + kLongestRecord - 1) / kLongestRecord;
  for (std::uint32_t i = 0; i < records; ++i) {
    const std::size_t size = std::max<std::size_t>(bytes / records, sizeof(RecordHeader));
    engine_.wal.insert(me, RecordType::insert, std::span(kBlankRecord).first(size - sizeof(RecordHeader)));
  }
}

// The order matters: durable before visible, and visible before those who wait for the XID go on.
void Session::end_transaction() {
  const Scope scope("CommitTransaction");
  if (me.xid != Xid::none) {
    const Lsn end = log_commit();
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
