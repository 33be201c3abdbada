// The server of one column, kept in the same steady state from slice to slice.
//
// Every column has a server to itself, and all servers run at once. A restart or 2,000 new connections would
// take far longer than a slice, and slices must be close together in time to be compared as pairs.
#pragma once

#include <memory>
#include <optional>

#include "postgres/slice.hpp"
#include "runs/execution.hpp"
#include "support/cache.hpp"

namespace contend::postgres {

// What all columns share.
struct Testbed {
  const Workspace& workspace;
  Cache& cache;
  const Workload& workload;
  const Pgbench& pgbench;
  const Plan& plan;
  std::vector<CounterEvent> events;
};

struct WarmupResult {
  bool steady;
  std::string message;
  bool workload_failed = false;  // true if the workload failed but the server is still healthy
};

// Prints the outcome on standard error, as a warning unless the server reached a steady state.
void print_warmup(const std::string& name, const WarmupResult& warming);

class ColumnServer {
 public:
  ColumnServer(const Testbed& testbed, const ServerConfig& config, Path data, int port);

  // Starts the server and makes its idle connections.
  void start();

  // Runs the workload until its misses and WAL per transaction settle.
  WarmupResult warm();

  // A server that has crashed or hung is started and warmed again before its next slice.
  Run measure(const PlannedRun& planned);

  // Call this only after start() or measure() has succeeded.
  Server& server() { return *server_; }

 private:
  WarmupResult settle();
  Run warming_round(ServerConfig config, Duration length);
  void fill_pool();
  double misses_until_warm();
  void reset_tables();
  bool needs_checkpoint();
  Run run_and_count(const ServerConfig& config, const SliceRequest& request);
  SliceRequest request_for(const PlannedRun& planned) const;
  std::string recover(const std::string& failure);

  const Testbed& testbed_;
  const ServerConfig& config_;
  const Path data_;
  const int port_;
  const int warming_clients_;
  std::unique_ptr<Server> server_;
  std::optional<Totals> totals_;  // after the last slice
  std::uintmax_t log_read_ = 0;   // the size of the server's log after the last successful slice
  double misses_at_start_ = 0;
  double wal_at_checkpoint_ = 0;
  double warm_tps_ = 0;
  int checkpoints_ = 0;
  std::uint64_t warming_rounds_ = 0;
};

}  // namespace contend::postgres
