#include "postgres/column_server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/host.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace contend::postgres {
namespace {

constexpr Duration kMinWindow = 400ms;
constexpr Duration kMinWarmup = 100ms;
constexpr int kTransactionsPerWindow = 20;  // the minimum for each client
constexpr int kTransactionsPerWarmup = 10;

// Warm-up rounds double in length, so that a slow drift is not mistaken for a steady state.
constexpr Duration kMinRound = 250ms;
constexpr Duration kMaxRound = 16s;
constexpr Duration kMaxWarmup = 2min;
constexpr double kNegligibleMisses = 0.01;
constexpr double kNegligibleWal = 8;

constexpr int kAccountsPerLeaf = 366;

double metric_of(const Run& run, const char* name) {
  return run.details.per_transaction.at(name).value_or(0);
}

bool has_settled(const Run& run, const std::optional<Run>& earlier, const char* name, double negligible,
                 double tolerance) {
  const double now = metric_of(run, name);
  return now < negligible ||
         (earlier && std::abs(now - metric_of(*earlier, name)) < negligible + tolerance * now);
}

double occurrences(const std::string& text, std::string_view phrase) {
  int count = 0;
  for (std::size_t at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1)) ++count;
  return count;
}

}  // namespace

void print_warmup(const std::string& name, const WarmupResult& warming) {
  fmt::print(stderr, "{}{}: {}\n", warming.steady ? "" : "warning: ", name, warming.message);
}

ColumnServer::ColumnServer(const Testbed& testbed, const ServerConfig& config, Path data, int port)
    : testbed_(testbed),
      config_(config),
      data_(std::move(data)),
      port_(port),
      warming_clients_(std::min(std::ranges::max(testbed.plan.clients), usable_cpus())) {}

void ColumnServer::start() {
  server_ = std::make_unique<Server>(testbed_.workspace, config_, data_, port_);
  log_read_ = server_->process().output_size();
  server_->connect_idle(config_.idle);
  misses_at_start_ = server_->totals().buffer_misses.value_or(0);
  wal_at_checkpoint_ = server_->wal_position();
}

// Random transactions take hours to reach every page of a large table; these two statements take seconds.
void ColumnServer::fill_pool() {
  // The user's --setup may have replaced pgbench's tables.
  const std::string filler_column =
      "SELECT FROM pg_attribute WHERE attrelid = to_regclass('pgbench_accounts') AND attname = 'filler'";
  if (server_->monitor().query(filler_column).empty()) return;
  Connection session(server_->address(), "contend warming");
  const double accounts = static_cast<double>(config_.scale) * kAccountsPerScale;
  if (testbed_.workload.updates_accounts()) session.query(update_of_each_page(checkpoints_), kNoLimit);
  // Read through the index, because a sequential scan uses only a small ring of buffers.
  session.query("SET enable_seqscan = off; SET enable_bitmapscan = off");
  const double pool = server_->setting("shared_buffers");
  const double leaves = accounts / kAccountsPerLeaf;
  const bool leaves_fit = leaves < pool / 2;
  const double rows = std::min(accounts, (leaves_fit ? pool - leaves : pool) * kAccountsPerHeapPage);
  session.query(fmt::format("SELECT count(filler) FROM pgbench_accounts WHERE aid <= {:.0f}", rows),
                kNoLimit);
  // The leaves are used more often than the heap's pages, so a steady pool holds them all if it can.
  if (leaves_fit) session.query("SELECT count(aid) FROM pgbench_accounts WHERE aid > 0", kNoLimit);
}

// A pool that is still filling, or still holds what we put there, can have a steady miss rate too. So a
// pool is warm only once tables that fit have been read, or else once the workload has replaced every buffer.
double ColumnServer::misses_until_warm() {
  const double pool = server_->setting("shared_buffers");
  const double tables = server_->table_pages();
  return tables <= pool ? misses_at_start_ + 0.9 * tables : totals_->buffer_misses.value_or(0) + pool;
}

Run ColumnServer::warming_round(ServerConfig config, Duration length) {
  config.rate = 0;
  Run run = run_and_count(config, {warming_clients_, mix(++warming_rounds_), 0s, length, 0s});
  warm_tps_ = std::max(*run.tps, 1 / run.seconds);
  return run;
}

WarmupResult ColumnServer::settle() {
  const auto deadline = std::chrono::steady_clock::now() + kMaxWarmup;
  const double enough_misses = misses_until_warm();
  ServerConfig connected = config_;
  connected.reconnect = false;  // Without reconnecting, the same pages are read a hundred times sooner.
  std::optional<Run> earlier;
  for (Duration length = kMinRound;; length = std::min(2 * length, kMaxRound)) {
    const Run run = warming_round(connected, length);
    const double misses = metric_of(run, "buffer_misses");
    const bool filled = totals_->buffer_misses >= enough_misses || misses < kNegligibleMisses;
    const bool steady =
        run.transactions > 0 && filled &&
        has_settled(run, earlier, "buffer_misses", kNegligibleMisses, 0.02) &&
        (!config_.manual_checkpoints || has_settled(run, earlier, "wal_bytes", kNegligibleWal, 0.05));
    if (steady || std::chrono::steady_clock::now() > deadline) {
      return {steady, fmt::format("{} at {:.2f} misses and {:.0f} bytes of WAL per transaction",
                                  steady ? "warm" : "still not steady", misses, metric_of(run, "wal_bytes"))};
    }
    earlier = run;
  }
}

WarmupResult ColumnServer::warm() {
  try {
    fill_pool();
    totals_ = server_->totals();
    WarmupResult warming = settle();
    if (config_.reconnect) warming_round(config_, kMinRound);  // to measure its throughput
    return warming;
  } catch (const PgbenchError& error) {
    std::string message = recover(error.what());
    return {false, std::move(message), server_ != nullptr};
  } catch (const HostError& error) {
    return {false, recover(error.what())};
  }
}

// A checkpoint makes the next change to each page log its image, which multiplies TPC-B's WAL by twenty. So
// we take one only well before the server would, and then warm again.
bool ColumnServer::needs_checkpoint() {
  if (!config_.manual_checkpoints || !testbed_.workload.changes_old_pages()) return false;
  const double limit = server_->monitor().number("SELECT pg_size_bytes(current_setting('max_wal_size'))");
  return server_->wal_position() - wal_at_checkpoint_ > limit / 3;
}

void ColumnServer::reset_tables() {
  const Workload& workload = testbed_.workload;
  for (const std::string& statement : workload.cleanup_statements())
    server_->monitor().query(statement, kNoLimit);
  if (workload.reset) {
    testbed_.pgbench.run_sql("--reset", *workload.reset, server_->address());
    totals_.reset();
  }
  // For such a workload a checkpoint causes no full-page images, and lets each slice reuse WAL segments.
  if (config_.manual_checkpoints && workload.writes() && !workload.changes_old_pages()) {
    server_->monitor().query("CHECKPOINT", kNoLimit);
  }
}

Run ColumnServer::run_and_count(const ServerConfig& config, const SliceRequest& request) {
  reset_tables();
  Totals before = totals_ ? *totals_ : server_->totals();
  before.wal_bytes = server_->wal_position();
  totals_.reset();
  const std::uintmax_t log_size = server_->process().output_size();
  Slice slice = run_slice(*server_, testbed_.pgbench, config, request);
  totals_ = server_->totals();

  const auto each = [&](std::optional<double> then, std::optional<double> now) -> std::optional<double> {
    if (!then || !now || slice.transactions_in_all == 0) return {};
    return (*now - *then) / static_cast<double>(slice.transactions_in_all);
  };
  slice.run.details.per_transaction.insert(
      {{"buffer_accesses", each(before.buffer_accesses, totals_->buffer_accesses)},
       {"buffer_misses", each(before.buffer_misses, totals_->buffer_misses)},
       {"wal_records", each(before.wal_records, totals_->wal_records)},
       {"wal_bytes", each(before.wal_bytes, totals_->wal_bytes)}});
  slice.run.details.statistics["checkpoints"] =
      occurrences(server_->process().output(log_size), "checkpoint starting");
  log_read_ = server_->process().output_size();
  return std::move(slice.run);
}

// Slices grow with the time that one transaction is expected to take.
SliceRequest ColumnServer::request_for(const PlannedRun& planned) const {
  double seconds = warm_tps_ > 0 ? std::max(planned.clients, warming_clients_) / warm_tps_ : 0;
  if (config_.rate > 0) seconds = std::max(seconds, static_cast<double>(planned.clients) / config_.rate);
  const auto latency =
      std::min<Duration>(duration_cast<Duration>(std::chrono::duration<double>(seconds)), 10s);
  const Duration window =
      testbed_.plan.duration.value_or(std::max(kMinWindow, kTransactionsPerWindow * latency));
  const Duration warmup =
      testbed_.plan.warmup.value_or(std::max(kMinWarmup, kTransactionsPerWarmup * latency));
  return {planned.clients, planned.seed, warmup, window, std::min<Duration>(window / 4, 2s), testbed_.events};
}

// Adds the server's own message to a failure, and stops the server if it cannot run another slice.
std::string ColumnServer::recover(const std::string& failure) {
  if (!server_) return failure;
  try {
    Activity activity;
    const bool drained = wait_until([&] { return (activity = server_->activity()).backends.empty(); }, 5s);
    if (drained && activity.idle == config_.idle) return failure;
  } catch (const HostError&) {
    server_->process().wait(2s);  // It has crashed, and is about to say why.
  }
  const std::string cause = cause_in_log(server_->process().output(log_read_));
  server_.reset();
  return cause.empty() ? failure : fmt::format("{} ({})", cause, failure);
}

Run ColumnServer::measure(const PlannedRun& planned) {
  try {
    const bool restart = !server_;
    if (restart) start();
    const bool checkpoint = needs_checkpoint();
    if (checkpoint) {
      server_->monitor().query("CHECKPOINT", kNoLimit);
      wal_at_checkpoint_ = server_->wal_position();
      ++checkpoints_;
    }
    if (restart || checkpoint) {
      const WarmupResult warming = warm();
      if (!server_) return {.failure = warming.message};
    }
    Run run = run_and_count(config_, request_for(planned));
    if (run.transactions == 0) return {.failure = "no transaction ended within the slice; raise --duration"};
    return run;
  } catch (const HostError& error) {
    return {.failure = recover(error.what())};
  }
}

}  // namespace contend::postgres
