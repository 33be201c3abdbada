#include "commands/pg/slice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <ctime>

#include "host/host_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr Duration kTimeToConnect = 10min;
constexpr Duration kTimeToFinish = 60s;
constexpr Duration kSamplingPause = 5ms;

std::optional<double> cpu_seconds(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) return {};
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// The CPU time of short-lived backends and parallel workers is visible only through their parent.
double cpu_seconds_of_ended_children(pid_t parent) {
  const std::string stat = HostFiles().text(fmt::format("/proc/{}/stat", parent)).value_or("");
  const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  constexpr std::size_t kUser = 14;  // cutime and cstime, counted from the command's name
  if (fields.size() <= kUser + 1) return 0;
  return (std::stod(fields[kUser]) + std::stod(fields[kUser + 1])) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

// Returns a function that gives the CPU time which the processes have used since this call.
auto start_cpu_meter(const std::vector<pid_t>& processes) {
  std::map<pid_t, std::optional<double>> starts;
  for (const pid_t process : processes) starts[process] = cpu_seconds(process);
  return [starts] {
    double total = 0;
    for (const auto& [process, start] : starts)
      total += start ? cpu_seconds(process).value_or(*start) - *start : 0;
    return total;
  };
}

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
    const pid_t postmaster = server_.process().id();
    Counters counters(request_.events, config_.reconnect ? std::vector<pid_t>{postmaster} : activity.backends,
                      Counters::Scope::with_later_children);
    let_run(request_.warmup);
    measure_window(activity, counters);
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
    run.details.per_transaction = {{"server_cpu_us", server_cpu_ * 1e6 / transactions},
                                   {"client_cpu_us", client_cpu_ * 1e6 / transactions}};
    CounterMetrics metrics = counters.metrics(log.in_window());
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

  void measure_window(const Activity& activity, Counters& counters) {
    const pid_t postmaster = server_.process().id();
    std::vector<pid_t> processes = activity.backends;
    processes.insert(processes.end(), activity.helpers.begin(), activity.helpers.end());
    processes.push_back(postmaster);
    const double ended_before = cpu_seconds_of_ended_children(postmaster);
    const auto server_meter = start_cpu_meter(processes);
    const auto client_meter = start_cpu_meter({process_.id()});
    counters.start();
    window_.start = Window::now();
    let_run(request_.window);
    window_.end = Window::now();
    counters.stop();
    server_cpu_ = server_meter() + cpu_seconds_of_ended_children(postmaster) - ended_before;
    client_cpu_ = client_meter();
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
  double server_cpu_ = 0;
  double client_cpu_ = 0;
};

}  // namespace

Slice run_slice(Server& server, const Pgbench& pgbench, const ServerConfig& config,
                const SliceRequest& request) {
  return SliceInProgress(server, pgbench, config, request).run();
}

}  // namespace contend::postgres
