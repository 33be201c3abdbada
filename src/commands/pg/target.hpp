// The server of one column, kept in the same steady state from slice to slice.
//
// Every column has a server to itself, and all run at once: a restart or 2,000 new connections would take
// far longer than a slice, and slices must be close together to compare as pairs.
#pragma once

#include <memory>
#include <optional>

#include "commands/pg/slice.hpp"
#include "runs/execution.hpp"

namespace contend::postgres {

// What the columns share.
struct Bench {
  const Workspace& workspace;
  const Workload& workload;
  const Pgbench& pgbench;
  const Plan& plan;
  std::vector<CounterEvent> events;
};

struct Warming {
  bool steady;
  std::string account;
  bool workload_failed = false;  // on a server that is still sound
};

class Target {
 public:
  Target(const Bench& bench, const Setup& setup, Path data, int port);

  // Starts the server and makes its idle connections.
  void start();

  // Runs the workload until its misses and WAL per transaction settle.
  Warming warm();

  // A server that has crashed or hung is started and warmed again before its next slice.
  Run measure(const Task& task);

 private:
  Warming settle();
  Run warming_round(const Setup& setup, Duration length);
  void fill_pool();
  double misses_of_a_warm_pool();
  void tidy();
  bool needs_checkpoint();
  Run run_and_count(const Setup& setup, const SliceOrder& order);
  SliceOrder order_for(const Task& task) const;
  std::string recover(const std::string& failure);

  const Bench& bench_;
  const Setup& setup_;
  const Path data_;
  const int port_;
  const int warming_clients_;
  std::unique_ptr<Server> server_;
  std::optional<Totals> totals_;  // after the last slice
  std::uintmax_t log_read_ = 0;   // the size of the server's log when all was last well
  double misses_at_start_ = 0;
  double wal_at_checkpoint_ = 0;
  double warm_tps_ = 0;
  int checkpoints_ = 0;
  std::uint64_t warming_rounds_ = 0;
};

}  // namespace contend::postgres
