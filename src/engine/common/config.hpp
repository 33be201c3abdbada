// Everything that decides how an engine is built. Most fields have a setting, which checks their values.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/common/costs.hpp"
#include "engine/common/ids.hpp"
#include "engine/common/setting_values.hpp"

namespace contend {

struct VariantChoice {
  std::string name;
  int parameter = 0;  // the N of slots:N

  bool operator==(const VariantChoice&) const = default;
};

struct WorkloadDescription;

struct WorkloadShare {
  std::string name;  // of a built-in workload, or the path of a file
  int weight = 1;
  std::shared_ptr<const WorkloadDescription> file{};  // once it has been read
};

// How a backend gives up its CPU between round trips.
enum class Handoff {
  wake,   // it blocks, and a task that stands for pgbench does the client's work and wakes it
  yield,  // it does the client's work itself and yields
  none,   // it does the client's work itself and goes on
};

struct WalConfig {
  std::uint32_t page_size = 8192;         // a power of two
  std::uint64_t segment_size = 16 << 20;  // the same
  std::uint32_t ring_pages = 512;
  std::uint64_t retained_bytes = 16 << 20;
  std::optional<std::string> directory;  // of a real file; otherwise the log goes to memory
  Duration sync_latency = 0ns;           // of a device
  std::uint64_t bytes_per_second = 0;    // of a device; 0 for no limit
  bool synchronous_commit = true;
  Duration commit_delay = 0ns;
  int commit_siblings = 5;
  Duration writer_delay = 200ms;
  Duration checkpoint_timeout = 0ns;  // 0: never
  Duration archive_timeout = 0ns;     // between segment switches; 0: never
  bool full_page_writes = true;
};

inline constexpr int kMaxSavepoints = 1000;

// PostgreSQL's constants for transaction status and subtransactions. Only the checker makes them smaller.
struct SlruConfig {
  std::uint32_t xids_per_status_page = 32768;  // a power of two
  std::uint32_t xids_per_parent_page = 2048;   // the same
  std::uint32_t bank_slots = 16;
  std::uint32_t cached_subxids = 64;  // a backend that has more subtransactions has overflowed
};

// What the workloads need of the engine.
struct Needs {
  bool writes = false;
  std::uint32_t locks_per_transaction = 16;
  std::uint32_t savepoints_per_transaction = 0;  // at most kMaxSavepoints
};

struct EngineConfig {
  // By axis. One that is left out gets its oldest variant.
  std::map<std::string, VariantChoice, std::less<>> variants;
  std::vector<WorkloadShare> workloads{{"select-only"}};

  int clients = 1;
  int idle = 0;
  int max_connections = 0;  // the proc array's capacity, if more than clients and idle connections need
  int sockets = 1;
  bool counts_branches = false;  // see BranchCounts

  std::uint32_t scale = 1;
  std::uint32_t children = 500;
  Duration work = kRoundTripWork;
  Costs costs;
  Handoff handoff = Handoff::none;
  bool reconnect = false;

  std::uint32_t buffers = 16384;
  std::uint32_t buffer_partitions = 128;  // a power of two
  std::uint32_t lock_partitions = 16;     // the same
  std::uint32_t fast_path_slots = 16;     // the same, and at least 16
  std::uint32_t lock_stride = 128;
  bool linear_dequeue = false;
  bool content_lock_inside = true;
  bool hash_growth = true;
  std::uint32_t max_statements = 5000;  // the entries of pg_stat_statements
  bool group_clear = true;
  WalConfig wal;
  Xid first_xid = Xid::first;
  std::uint32_t status_log_xids = 1 << 22;  // that the SLRU files keep: a power of two, at least 128
  std::uint32_t status_slots = 0;           // 0: the slru variant decides
  std::uint32_t parent_slots = 0;           // the same
  SlruConfig slru{};
  bool group_status = true;
  std::uint32_t long_transaction = 0;  // its age in XIDs when the run starts; 0: there is none
  std::uint32_t long_transaction_savepoints = 0;

  // For the settings that have no field above. Read one as `config[kSetting]`.
  Settings settings;

  template <class Type>
  typename Type::Value operator[](const Setting<Type>& setting) const {
    return settings[setting];
  }

  // Procs are numbered in this order: the clients, the WAL writer, the checkpointer, the startup backend that
  // builds and audits the engine, and the idle connections.
  ProcNo wal_writer() const { return clients; }
  ProcNo checkpointer() const { return clients + 1; }
  ProcNo startup() const { return clients + 2; }
  int backends() const { return clients + 3; }
  int procs() const { return std::max(max_connections, clients + idle) + 3; }

  // An upper bound on the address space of the shared state, with room for variants yet to be written.
  std::size_t arena_bytes(const Needs& needs) const {
    const std::size_t per_proc = 4096 + std::size_t{fast_path_slots} * 5;
    const std::size_t per_backend = 8192 + std::size_t{needs.locks_per_transaction} * 256;
    return (std::size_t{64} << 20) + std::size_t{buffers} * 512 + procs() * per_proc +
           backends() * per_backend + std::size_t{wal.ring_pages} * (wal.page_size + 8) + wal.retained_bytes;
  }
};

}  // namespace contend
