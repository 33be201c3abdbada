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

// Backends that come and go, and parallel workers, are known only through their parent.
double cpu_seconds_of_ended_children(pid_t parent) {
  const std::string stat = HostFiles().text(fmt::format("/proc/{}/stat", parent)).value_or("");
  const std::vector<std::string> fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  constexpr std::size_t kUser = 14;  // cutime and cstime, counted from the command's name
  if (fields.size() <= kUser + 1) return 0;
  return (std::stod(fields[kUser]) + std::stod(fields[kUser + 1])) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

void repeat_for(Duration time, Duration pause, const std::function<void()>& step) {
  const auto never_done = [&] {
    step();
    return false;
  };
  wait_until(never_done, time, pause);
}

// The CPU time that some processes spend from its construction on.
class CpuMeter {
 public:
  explicit CpuMeter(const std::vector<pid_t>& processes) {
    for (const pid_t process : processes) {
      if (const std::optional<double> seconds = cpu_seconds(process)) start_.emplace_back(process, *seconds);
    }
  }

  double seconds() const {
    double total = 0;
    for (const auto& [process, start] : start_) total += cpu_seconds(process).value_or(start) - start;
    return total;
  }

 private:
  std::vector<std::pair<pid_t, double>> start_;
};

class SliceInProgress {
 public:
  SliceInProgress(Server& server, const Pgbench& pgbench, const Setup& setup, const SliceOrder& order)
      : server_(server),
        pgbench_(pgbench),
        setup_(setup),
        order_(order),
        process_(
            pgbench.launch(setup, server.address(), order.clients, order.seed,
                           kTimeToConnect + order.warmup + order.window + order.sampling + kTimeToFinish)) {}

  Slice run() {
    const Activity activity = await_clients();
    const pid_t postmaster = server_.process().id();
    Counters counters(order_.events, setup_.reconnect ? std::vector<pid_t>{postmaster} : activity.backends,
                      Counters::Scope::with_later_children);
    let_run(order_.warmup);
    measure_window(activity, counters);
    const std::map<std::string, int> waits = sample_waits();
    const Verdict verdict = finish();

    const TransactionLog log = pgbench_.read_log(window_);
    // pgbench does not notice when it cannot write its log.
    if (static_cast<double>(log.in_all()) < verdict.transactions) {
      throw HostError("pgbench's log lacks transactions; is the disk full?");
    }
    const auto transactions = static_cast<double>(log.in_window());
    Run run{.tps = transactions / window_.seconds(),
            .seconds = window_.seconds(),
            .transactions = log.in_window()};
    run.details.latency_ms = log.latency_ms();
    run.details.per_transaction = {{"server_cpu_us", server_cpu_ * 1e6 / transactions},
                                   {"client_cpu_us", client_cpu_ * 1e6 / transactions}};
    CounterFigures figures = counters.figures(log.in_window());
    run.details.counters = std::move(figures.per_transaction);
    run.details.counter_coverage = std::move(figures.coverage);
    run.pgbench_tps = verdict.tps;
    run.wait_samples = waits;
    return {std::move(run), log.in_all()};
  }

 private:
  // pgbench sets its timer after a first look at the database, and just before its clients connect.
  bool has_timer() const {
    const auto caught = HostFiles().field(fmt::format("/proc/{}/status", process_.id()), "SigCgt");
    return caught && (std::stoull(*caught, nullptr, 16) >> (SIGALRM - 1) & 1) != 0;
  }

  Verdict verdict(int status) const { return judge_pgbench({status, process_.output()}); }

  void require_running() {
    if (process_.running()) return;
    const std::string failure = verdict(*process_.wait(0s)).failure;
    throw PgbenchError(failure.empty() ? "pgbench ended early" : failure);
  }

  void let_run(Duration time) {
    repeat_for(time, 50ms, [this] { require_running(); });
  }

  // The same backends twice in a row, because that of pgbench's first look may still be leaving.
  Activity await_clients() {
    Activity activity;
    const auto connected = [&] {
      require_running();
      if (!has_timer()) return false;
      const std::vector<pid_t> earlier = std::exchange(activity, server_.activity()).backends;
      return setup_.reconnect || (std::ssize(earlier) >= order_.clients && earlier == activity.backends);
    };
    if (!wait_until(connected, kTimeToConnect, 5ms)) throw HostError("pgbench's clients did not connect");
    if (setup_.reconnect) activity.backends.clear();
    return activity;
  }

  void measure_window(const Activity& activity, Counters& counters) {
    const pid_t postmaster = server_.process().id();
    std::vector<pid_t> processes = activity.backends;
    processes.insert(processes.end(), activity.helpers.begin(), activity.helpers.end());
    processes.push_back(postmaster);
    const double ended_before = cpu_seconds_of_ended_children(postmaster);
    const CpuMeter of_server(processes);
    const CpuMeter of_client({process_.id()});
    counters.start();
    window_.start = Window::now();
    let_run(order_.window);
    window_.end = Window::now();
    counters.stop();
    server_cpu_ = of_server.seconds() + cpu_seconds_of_ended_children(postmaster) - ended_before;
    client_cpu_ = of_client.seconds();
  }

  std::map<std::string, int> sample_waits() {
    std::map<std::string, int> counts;
    if (order_.sampling > 0s)
      repeat_for(order_.sampling, kSamplingPause, [&] { server_.sample_waits(counts); });
    return counts;
  }

  // -T takes whole seconds, but all it does is to arrange for this signal.
  Verdict finish() {
    process_.send(SIGALRM);
    const std::optional<int> status = process_.wait(kTimeToFinish + order_.window);
    if (!status) throw HostError("pgbench's last transactions never ended; is the server deadlocked?");
    Verdict found = verdict(*status);
    if (!found.failure.empty()) throw PgbenchError(found.failure);
    Activity left;
    if (!wait_until([&] { return (left = server_.activity()).backends.empty(); }, kTimeToFinish)) {
      throw HostError("pgbench's backends did not leave");
    }
    if (left.idle != setup_.idle) {
      throw HostError(fmt::format("only {} of {} idle connections are left", left.idle, setup_.idle));
    }
    return found;
  }

  Server& server_;
  const Pgbench& pgbench_;
  const Setup& setup_;
  const SliceOrder& order_;
  Process process_;
  Window window_{};
  double server_cpu_ = 0;
  double client_cpu_ = 0;
};

}  // namespace

Slice run_slice(Server& server, const Pgbench& pgbench, const Setup& setup, const SliceOrder& order) {
  return SliceInProgress(server, pgbench, setup, order).run();
}

}  // namespace contend::postgres
