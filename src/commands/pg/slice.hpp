// One short run of pgbench against one server.
//
//  1. pgbench starts, and all its clients connect.
//  2. Warm-up: new backends fill their caches, prepare their plans and map the pool.
//  3. The window. Nothing queries the server; CPU time and counters are read from the kernel at both ends.
//  4. Wait events are sampled. That must not overlap the window: pg_stat_activity costs more the more
//     connections there are, and would lend idle ones a cost that they do not have.
//  5. pgbench is stopped, and its log of transactions gives the window's throughput and latencies.
#pragma once

#include <cstdint>
#include <vector>

#include "host/counters.hpp"
#include "commands/pg/pgbench.hpp"
#include "commands/pg/server.hpp"
#include "support/errors.hpp"

namespace contend::postgres {

struct SliceOrder {
  int clients;
  std::uint64_t seed;
  Duration warmup;
  Duration window;
  Duration sampling;
  std::vector<CounterEvent> events;
};

struct Slice {
  Run run;
  std::uint64_t transactions_in_all;  // of steps 2 to 5, which is what the server's totals cover
};

// pgbench itself reported the failure.
struct PgbenchError : HostError {
  using HostError::HostError;
};

// Returns once pgbench's backends have left. A run that fails is a HostError; one in whose window no
// transaction ended has no meaningful figures.
Slice run_slice(Server& server, const Pgbench& pgbench, const Setup& setup, const SliceOrder& order);

}  // namespace contend::postgres
