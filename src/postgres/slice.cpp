#include "postgres/slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/host_files.hpp"
#include "postgres/cpu_meter.hpp"
#include "result/findings.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

constexpr Duration kTimeToConnect = 10min;
constexpr Duration kTimeToFinish = 60s;
constexpr Duration kSamplingPause = 5ms;

class SliceInProgress {
 public:
  SliceInProgress(Server& server, const Pgbench& pgbench, const ServerConfig& config,
                  const SliceRequest& request)
      : server_(server),
        pgbench_(pgbench),
        config_(config),
        request_(request),
        process_(pgbench.launch(
            config, server.address(), request.clients, request.seed,
            kTimeToConnect + request.warmup + request.window + request.sampling + kTimeToFinish)) {}

  Slice run() {
    const Activity activity = await_clients();
    const std::vector<pid_t> counted =
        config_.reconnect ? std::vector{server_.process().id()} : activity.backends;
    Counters counters(request_.events, counted, Counters::Scope::with_later_children);
    choose_processes(activity);
    let_run(request_.warmup);
    measure_window(counters);
    const std::map<std::string, int> waits = sample_waits();
    const PgbenchSummary summary = finish();

    const TransactionLog log = pgbench_.read_log(window_);
    // pgbench does not notice when it cannot write its log.
    if (static_cast<double>(log.in_all()) < summary.transactions) {
      throw HostError("transactions are missing from pgbench's log; is the disk full?");
    }
    const auto transactions = static_cast<double>(log.in_window());
    Run run{.tps = transactions / window_.seconds(),
            .seconds = window_.seconds(),
            .transactions = log.in_window()};
    run.details.latency_ms = log.latency_ms();
    if (config_.rate > 0 && log.in_window() > 0) run.details.statistics[kServiceTime] = log.service_ms();
    run.details.per_transaction = {{"server_cpu_us", server_cpu_.microseconds_per_transaction(log)},
                                   {"client_cpu_us", client_cpu_.microseconds_per_transaction(log)}};
    // The log does not say which backend made a transaction, so each is given an equal share.
    CounterMetrics metrics = counters.metrics([&](CountedSpan span) {
      return static_cast<double>(log.in_wider({span.start, span.end})) / static_cast<double>(counted.size());
    });
    run.details.counters = std::move(metrics.per_transaction);
    run.details.counter_coverage = std::move(metrics.coverage);
    run.pgbench_tps = summary.tps;
    run.wait_samples = waits;
    return {std::move(run), log.in_all()};
  }

 private:
  // pgbench sets its timer after its initial connection, and just before its clients connect.
  bool has_timer() const {
    const auto caught = HostFiles().field(fmt::format("/proc/{}/status", process_.id()), "SigCgt");
    return caught && (std::stoull(*caught, nullptr, 16) >> (SIGALRM - 1) & 1) != 0;
  }

  void require_running() {
    if (process_.running()) return;
    const std::string failure = summarize_pgbench({*process_.wait(0s), process_.output()}).failure;
    throw PgbenchError(failure.empty() ? "pgbench ended early" : failure);
  }

  // pgbench must keep running for all of this time.
  void let_run(Duration time) {
    if (process_.wait(time, 50ms)) require_running();
  }

  // Waits to see the same backends twice in a row, because the initial connection's may still be exiting.
  Activity await_clients() {
    Activity activity;
    const auto connected = [&] {
      require_running();
      if (!has_timer()) return false;
      const std::vector<pid_t> earlier = std::exchange(activity, server_.activity()).backends;
      return config_.reconnect || (std::ssize(earlier) >= request_.clients && earlier == activity.backends);
    };
    if (!wait_until(connected, kTimeToConnect, 5ms)) throw HostError("pgbench's clients did not connect");
    if (config_.reconnect) activity.backends.clear();
    return activity;
  }

  // The server's background processes are found among the postmaster's children, because pg_stat_activity
  // does not list all of them.
  void choose_processes(const Activity& activity) {
    const pid_t postmaster = server_.process().id();
    for (const pid_t backend : activity.backends) server_cpu_.add_process(backend);
    for (const pid_t child : children_of(postmaster)) {
      if (!std::ranges::binary_search(activity.sessions, child)) server_cpu_.add_process(child);
    }
    server_cpu_.add_process(postmaster);
    server_cpu_.add_ended_children(postmaster);
    client_cpu_.add_process(process_.id());
  }

  void measure_window(Counters& counters) {
    const auto now = [](std::size_t /*backend*/) { return Window::now(); };
    server_cpu_.start();
    client_cpu_.start();
    counters.start(now);
    window_.start = Window::now();
    let_run(request_.window);
    window_.end = Window::now();
    counters.stop(now);
    server_cpu_.stop();
    client_cpu_.stop();
  }

  std::map<std::string, int> sample_waits() {
    std::map<std::string, int> counts;
    const auto sample = [&] {
      server_.sample_waits(counts);
      return false;
    };
    if (request_.sampling > 0s) wait_until(sample, request_.sampling, kSamplingPause);
    return counts;
  }

  // pgbench's -T takes only whole seconds, but it works by raising SIGALRM, so we send that ourselves.
  PgbenchSummary finish() {
    process_.send(SIGALRM);
    const std::optional<int> status = process_.wait(kTimeToFinish + request_.window);
    if (!status) throw HostError("pgbench's last transactions never ended; is the server deadlocked?");
    PgbenchSummary found = summarize_pgbench({*status, process_.output()});
    if (!found.failure.empty()) throw PgbenchError(found.failure);
    Activity left;
    if (!wait_until([&] { return (left = server_.activity()).backends.empty(); }, kTimeToFinish)) {
      throw HostError("pgbench's backends did not exit");
    }
    if (left.idle != config_.idle) {
      throw HostError(fmt::format("only {} of {} idle connections are left", left.idle, config_.idle));
    }
    return found;
  }

  Server& server_;
  const Pgbench& pgbench_;
  const ServerConfig& config_;
  const SliceRequest& request_;
  Process process_;
  Window window_{};
  CpuMeter server_cpu_;
  CpuMeter client_cpu_;
};

}  // namespace

Slice run_slice(Server& server, const Pgbench& pgbench, const ServerConfig& config,
                const SliceRequest& request) {
  return SliceInProgress(server, pgbench, config, request).run();
}

}  // namespace contend::postgres
