// A slice is one short run of pgbench against one server.
//
//  1. pgbench starts, and all its clients connect.
//  2. Warm-up: new backends fill their caches, prepare their plans and map the pool.
//  3. The measured window. Nothing queries the server. CPU time and counters are read at both ends.
//  4. Wait events are sampled. This must not overlap the window, because pg_stat_activity gets more
//     expensive with each connection, and would make idle connections look costlier than they are.
//  5. pgbench is stopped, and its log of transactions gives the window's throughput and latencies.
#pragma once

#include <cstdint>
#include <vector>

#include "host/counters.hpp"
#include "postgres/pgbench.hpp"
#include "postgres/server.hpp"
#include "support/errors.hpp"

namespace contend::postgres {

struct SliceRequest {
  int clients;
  std::uint64_t seed;
  Duration warmup;
  Duration window;
  Duration sampling;
  std::vector<CounterEvent> events;
};

struct Slice {
  Run run;
  std::uint64_t transactions_in_all;  // in steps 2 to 5, which the server's totals cover
};

// pgbench itself reported the failure.
struct PgbenchError : HostError {
  using HostError::HostError;
};

// Returns once pgbench's backends have exited, and throws HostError if the run fails. If no transaction
// ended within the window, the run's metrics mean nothing.
Slice run_slice(Server& server, const Pgbench& pgbench, const ServerConfig& config,
                const SliceRequest& request);

}  // namespace contend::postgres
