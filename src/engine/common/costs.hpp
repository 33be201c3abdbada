// Local work inside the common engine: what PostgreSQL computes at these steps beyond what this leaner engine
// does. It sets how long locks are held, and it is the same for every variant. The times are those of the
// machine on which a select-only round trip takes kRoundTripWork; docs/accuracy.md gives their sources.
#pragma once

#include <array>
#include <bit>

#include "support/duration.hpp"

namespace contend {

inline constexpr Duration kRoundTripWork = 20us;

struct Costs {
  Duration mapping_lookup = 150ns;  // under the partition lock
  Duration mapping_change = 150ns;  // an insert or a delete, under the partition lock
  Duration lock_table_step = 60ns;  // the same for the lock manager's tables
  Duration page_search = 300ns;     // under the content lock
  Duration page_change = 150ns;     // the same
  Duration file_call = 1500ns;      // a read or a write, without the copying
  Duration wal_assembly = 100ns;    // before any lock
  Duration wal_copy = 150ns;        // while the insertion lock or slot is held
  Duration connection = 2ms;        // starting and ending a backend

  // No local work at all.
  static Costs none() { return std::bit_cast<Costs>(std::array<std::byte, sizeof(Costs)>{}); }
};

}  // namespace contend
