// What a backend counts as it goes. The counts are private, so counting disturbs nobody.
#pragma once

#include <array>
#include <cstdint>

namespace contend {

enum class Count {
  snapshots,
  buffer_accesses,
  buffer_misses,
  buffer_writes,
  clock_ticks,
  lwlock_acquisitions,
  lwlock_sleeps,
  spin_delays,
  relation_locks,
  fast_path_locks,
  wal_records,
  wal_bytes,
  wal_image_bytes,
  wal_flushes,
  xact_hits,
  xact_reads,
  subtrans_hits,
  subtrans_reads,
  end,
};

inline constexpr std::array kCountNames{
    "snapshots",           "buffer_accesses", "buffer_misses",   "buffer_writes",  "clock_ticks",
    "lwlock_acquisitions", "lwlock_sleeps",   "spin_delays",     "relation_locks", "fast_path_locks",
    "wal_records",         "wal_bytes",       "wal_image_bytes", "wal_flushes",    "xact_hits",
    "xact_reads",          "subtrans_hits",   "subtrans_reads"};
static_assert(kCountNames.size() == static_cast<std::size_t>(Count::end));

struct Counts {
  std::array<std::uint64_t, kCountNames.size()> values{};

  std::uint64_t& operator[](Count count) { return values[static_cast<std::size_t>(count)]; }
  std::uint64_t operator[](Count count) const { return values[static_cast<std::size_t>(count)]; }

  void add_difference(const Counts& later, const Counts& earlier) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += later.values[i] - earlier.values[i];
  }
};

}  // namespace contend
