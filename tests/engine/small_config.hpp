#pragma once

#include "engine/common/config.hpp"

namespace contend {

// Small enough that evictions, write-backs, a full WAL ring, checkpoints and segment switches all happen at
// once.
inline EngineConfig small_config() {
  EngineConfig config;
  config.variants = {{"lwlock", {"cas"}},           {"pin", {"cas"}},      {"clock", {"atomic"}},
                     {"freelist", {"partitioned"}}, {"wal", {"slots", 3}}, {"snapshot", {"cached"}}};
  config.workloads = {{"select-only", 6}, {"tpcb", 6}, {"insert-10", 3}, {"partition-scan", 1}};
  config.clients = 6;
  config.idle = 3;
  config.children = 40;
  config.work = 0ns;
  config.costs = Costs::none();
  config.buffers = 48;
  config.buffer_partitions = 4;
  config.wal.ring_pages = 4;
  config.wal.segment_size = 128 << 10;
  config.wal.retained_bytes = 16 << 20;
  config.wal.writer_delay = 1ms;
  config.wal.checkpoint_timeout = 5ms;
  config.wal.archive_timeout = 7ms;
  config.first_xid = Xid{0xFFFFFFC0};  // so that XIDs wrap
  return config;
}

}  // namespace contend
