// Which version of a row a snapshot sees, and what it must look up in the transaction logs to tell.
#pragma once

#include "engine/snapshot/proc_array.hpp"
#include "engine/storage/schema.hpp"

namespace contend::ON_MACHINE {

class Visibility {
 public:
  struct Version {
    std::int64_t value;
    Xid creator;
  };

  // `changeable_rows` is the number of rows that a transaction, past or future, may have updated.
  Visibility(Core& core, ProcArray& procs, std::uint64_t changeable_rows);

  // The row as it is stored, or with the versions that it would have by now beside the long transaction.
  Row with_past(const Table& table, const Row& row) const {
    return has_past_ && Xid{row.creator} == Xid::frozen ? draw_past(table, row) : row;
  }

  // Returns nothing if the row has changed twice since the snapshot.
  std::optional<Version> visible_version(Backend& me, const Snapshot& snapshot, const Table& table,
                                         const Row& row);

  // Checks that the row's creator, which has ended, is committed. The first backend to do so reads pg_xact,
  // and sets a hint for the others.
  void confirm_commit(Backend& me, const Table& table, const Row& row);

  // Checks that the row's last update is committed. Pruning calls this before it removes the older version.
  void confirm_update(Backend& me, const Table& table, const Row& row);

 private:
  Row draw_past(const Table& table, Row row) const;

  ProcArray& procs_;
  bool has_past_;
  // PostgreSQL's hint bits lie in the row, whose cache line the reader has anyway. So these cost nothing on a
  // simulated machine. Rows share entries by hashing, and an entry holds the creator that was confirmed last.
  std::span<Gauge<Xid>> hints_;
};

}  // namespace contend::ON_MACHINE
