// Local work inside the common engine: what PostgreSQL computes at these steps beyond what this leaner engine
// does. It sets how long locks are held, and it is the same for every variant. The times are those of the
// instructions that PostgreSQL 15 runs there, on a simulated machine whose `speed` is 1. An instruction
// counts as 0.44 ns in a short statement and 0.22 ns in a loop. The default `work` and that of the built-in
// workloads were found in the same way, with 17 for partitions. `partition-lookup` and `cost.connection` are
// estimates.
#pragma once

#include <array>
#include <bit>

#include "support/duration.hpp"

namespace contend {

inline constexpr Duration kRoundTripWork = 26us;

struct Costs {
  Duration mapping_lookup = 100ns;  // under the partition lock
  Duration mapping_change = 100ns;  // an insert or a delete, under the partition lock
  Duration descriptor_step = 35ns;  // from reading a buffer's descriptor to the next access of it
  Duration lock_table_step = 60ns;  // an insert or a delete in the lock manager's tables
  Duration page_search = 700ns;     // of an index, under the content lock
  Duration row_fetch = 120ns;       // the same for a table
  Duration page_change = 100ns;     // the same for an insert
  Duration row_update = 900ns;      // the same
  Duration row_pruning = 70ns;      // for each row version on the page, under the cleanup lock
  Duration file_call = 2000ns;      // a read, without the copying
  Duration file_write = 3300ns;     // of each page, without the copying
  Duration wal_assembly = 160ns;    // before any lock
  Duration wal_copy = 60ns;         // while the insertion lock or slot is held
  Duration connection = 2ms;        // starting and ending a backend

  // No local work at all.
  static Costs none() { return std::bit_cast<Costs>(std::array<std::byte, sizeof(Costs)>{}); }
};

}  // namespace contend
