// Reads the written log back, as recovery would.
#pragma once

#include <vector>

#include "engine/storage/log_store.hpp"
#include "engine/storage/wal_format.hpp"

namespace contend {

struct LogContents {
  struct Commit {
    Xid xid;
    Lsn end;
  };

  bool whole = false;  // otherwise only the tail was still there
  Lsn first{};         // the start of the first record that was read
  std::uint64_t records = 0;
  std::vector<Commit> commits;
};

// Reads what the store retains of a log that ends at `end`. Throws a Finding for a bad page header, length,
// checksum or link to the previous record.
LogContents read_log(const LogStore& store, const WalGeometry& geometry, Lsn end);

}  // namespace contend
