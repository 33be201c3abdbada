// One server and its pgbench, from the postmaster's start to the audit, all in virtual time.
//
//  1. The postmaster starts on a fresh copy of the loaded data, and psql fills its buffer pool.
//  2. pgbench connects, and runs until every backend has its plans and caches.
//  3. Any number of runs are measured, each on a machine of its own.
//  4. pgbench ends as if its time were up, and psql audits the tables.
//
// Only step 3 has the model of cache lines. No step depends on the host's timing, so a seed decides the
// outcome.
#pragma once

#include "postgres/simulated/guest_programs.hpp"

namespace contend::postgres {

// The settings that let a run of milliseconds see the server as it is after minutes.
Choices steady_state_settings(const ServerConfig& config);

// The functions throw a Finding, with the cause and the server's log, if the server crashes, stalls or fails
// a transaction or the audit. They throw InputError for what cannot be simulated.
class VirtualServer {
 public:
  // Steps 1 and 2. `job` tells apart the servers that exist at one time. The calling thread must stay.
  VirtualServer(const VirtualTestbed& shared, const VirtualColumn& column, int clients, std::uint64_t seed,
                int job);

  // `slowdown` multiplies the time of all computing.
  Run measure(std::uint64_t seed, double slowdown, std::optional<Duration> warmup,
              std::optional<Duration> duration, EpisodeObserver* observer = nullptr);

  void finish();

 private:
  void start_postmaster();
  std::string run_psql(const std::string& purpose, const Path& file);
  void connect_idle();
  void warm_up(std::uint64_t seed, double table_pages);
  std::string look_ahead();
  void fast_forward(const std::function<bool(Episode&)>& done, Duration stall_timeout);
  [[noreturn]] void explain(const Episode& episode, const std::string& failure);
  [[noreturn]] void fail_with_log(const std::string& failure);

  const VirtualTestbed& shared_;
  const VirtualColumn& column_;
  const ServerConfig& config_;
  const int clients_;
  const GuestPrograms programs_;
  EpisodeSettings settings_;

  Kernel kernel_;
  Tally tally_;
  Process* postmaster_ = nullptr;
  std::optional<Kernel::Program> pgbench_;
  std::string lasting_doubt_;  // why none of its runs is steady
};

}  // namespace contend::postgres
