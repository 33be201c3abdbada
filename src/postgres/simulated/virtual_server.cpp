#include "postgres/simulated/virtual_server.hpp"

#include <fmt/format.h>

#include "measure/measurement.hpp"
#include "postgres/simulated/statements.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

// Tasks for the background processes and the parallel workers.
constexpr int kOtherProcesses = 200;

// The server plans a prepared statement five times before it keeps a plan.
constexpr std::uint64_t kWarmPrepared = 7;
constexpr std::uint64_t kWarmOtherwise = 2;
// While one backend plans a large join, each of the others may run a hundred transactions.
constexpr std::uint64_t kMaxOvertaken = 200;
constexpr double kNegligibleMissRate = 0.02;

// Host time in the units of Episode::effort, of which a second has about 20 million.
constexpr Budget kRunBudget{
    .warm_up = 32'000'000, .least = 1'000'000, .steady = 16'000'000, .unsettled = 80'000'000};
constexpr std::uint64_t kPoolEffort = 100'000'000;
constexpr std::uint64_t kStarvationEffort = 200'000'000;
constexpr std::uint64_t kLookAheadEffort = 25'000'000;

constexpr Duration kFirstStep = 50us;
constexpr Duration kMaxRunTime = 48h;
constexpr Duration kMaxQuietSetup = 1h;

// The server has accepted the value, and takes any clear beginning of these words.
bool is_on(const ServerConfig& config, const std::string& setting) {
  const std::string value = to_lower(steady_state_settings(config).try_emplace(setting, "on").first->second);
  return std::ranges::none_of(std::array<std::string_view, 4>{"off", "false", "no", "0"},
                              [&](std::string_view word) { return word.starts_with(value); });
}

}  // namespace

// A server without checkpoints logs each page's image only once, and one that has run for long reuses its WAL
// segments instead of filling new ones with zeros.
Choices steady_state_settings(const ServerConfig& config) {
  Choices settings = config.server;
  if (config.manual_checkpoints) settings.emplace("full_page_writes", "off");
  settings.emplace("wal_init_zero", "off");
  return settings;
}

VirtualServer::VirtualServer(const VirtualTestbed& shared, const VirtualColumn& column, int clients,
                             std::uint64_t seed, int job)
    : shared_(shared),
      column_(column),
      config_(column.config),
      clients_(clients),
      programs_(shared, column, job),
      settings_(column.machine),
      kernel_(programs_.room_for_mappings(), programs_.epoch(), seed),
      tally_(clients, shared.branches, config_.rate > 0) {
  const Workload& workload = shared.testbed.workload;
  settings_.seed = seed;
  settings_.spare_tasks = std::stoi(config_.server.at("max_connections")) + clients + kOtherProcesses;
  programs_.restore_data();
  start_postmaster();
  if (workload.reset) run_psql("--reset", shared.reset_file);
  const std::string pages =
      run_psql("filling the buffer pool",
               programs_.write_sql("pool", pool_filling_sql(config_, workload, column.pool_pages)));
  kernel_.turns.use_huge_pages(kernel_.anonymous_bytes());
  if (config_.idle > 0) connect_idle();
  // The backend of psql exits, and the background processes catch up with what it has done.
  fast_forward([](Episode& episode) { return episode.machine().now() >= 1s; }, kMaxQuietSetup);
  warm_up(seed, std::strtod(pages.c_str(), nullptr));
  if (workload.writes() && is_on(config_, "autovacuum"))
    lasting_doubt_ = "it is far shorter than the time between two runs of autovacuum";
  if (workload.writes() && is_on(config_, "full_page_writes")) {
    lasting_doubt_ =
        "it logs page images as it would just after a checkpoint, and is far shorter than the time "
        "between two";
  }
}

void VirtualServer::start_postmaster() {
  postmaster_ =
      &kernel_.start(programs_.postmaster(steady_state_settings(config_)), Guest::Role::server).process;
  // Starting up computes with the host's inode numbers and order of files, so it must take no time.
  const double speed = std::exchange(settings_.parameters.speed, 1e9);
  fast_forward([&](const Episode&) { return programs_.server_is_ready(); }, kMaxQuietSetup);
  settings_.parameters.speed = speed;
}

std::string VirtualServer::run_psql(const std::string& purpose, const Path& file) {
  const Kernel::Program psql = kernel_.start(programs_.psql(file), Guest::Role::helper);
  fast_forward([&](const Episode&) { return kernel_.find(psql.pid) == nullptr; }, kMaxQuietSetup);
  if (psql.process.wait(kNoLimit) == 0) return psql.process.output();
  const std::string message = fmt::format("{} failed:{}", purpose, quote_output(psql.process.output()));
  const std::string cause = cause_in_log(postmaster_->output());
  if (purpose.starts_with("--") && cause.empty()) throw InputError(message);
  throw Finding(message + "\nThe server's log ends:" + quote_output(postmaster_->output()));
}

// One thread of another pgbench holds them all, and sleeps once it has made the last.
void VirtualServer::connect_idle() {
  constexpr std::chrono::seconds kSleep = 30min;
  const Path script = programs_.write_sql("idle", fmt::format("\\sleep {} s\n", kSleep.count()));
  const Kernel::Program holder =
      kernel_.start(programs_.helper({shared_.client.pgbench, "-n", "-c", std::to_string(config_.idle), "-t",
                                      "1000", "-f", script}),
                    Guest::Role::helper);
  const auto sleeps_for_good = [&](const Episode&) {
    const Guest* guest = kernel_.find(holder.pid);
    if (guest == nullptr)
      throw Finding("the idle connections failed:" + quote_output(holder.process.output()));
    if (guest->awaits == Guest::Awaits::nothing) return false;
    const std::int64_t deadline = guest->events.back().value;
    return deadline != guest::kNever && Duration(deadline) >= kSleep;
  };
  fast_forward(sleeps_for_good, kMaxQuietSetup);
}

void VirtualServer::warm_up(std::uint64_t seed, double table_pages) {
  const Workload& workload = shared_.testbed.workload;
  pgbench_.emplace(kernel_.start(
      programs_.workload(shared_.pgbench.command(config_, clients_, clients_, seed, kMaxRunTime)),
      Guest::Role::workload));

  const std::uint64_t each = config_.protocol == "prepared" && !config_.reconnect
                                 ? kWarmPrepared * std::min<std::uint64_t>(workload.scripts.size(), 4)
                                 : kWarmOtherwise;
  // Some clients of a hot row may hardly ever get it, so the wait ends once only the others make progress.
  std::uint64_t missing = 0;
  std::uint64_t effort_at_progress = 0;
  std::uint64_t transactions_at_progress = 0;
  const auto is_warm = [&](const Episode& episode) {
    const std::uint64_t before = std::exchange(missing, tally_.missing_transactions(each));
    if (missing != before) {
      effort_at_progress = episode.effort();
      transactions_at_progress = episode.transactions();
    }
    const std::uint64_t overtaken = (episode.transactions() - transactions_at_progress) / clients_;
    return missing == 0 || overtaken >= kMaxOvertaken ||
           (overtaken > 0 && episode.effort() - effort_at_progress > kStarvationEffort);
  };
  fast_forward(is_warm, config_.stall_timeout);
  if (table_pages <= column_.pool_pages || fills_pool_like_workload(workload)) return;

  const Work before = tally_.work;
  const auto pool_is_steady = [&] {
    const auto misses =
        static_cast<double>(tally_.work.usage[guest::buffer_misses] - before.usage[guest::buffer_misses]);
    const auto transactions = static_cast<double>(tally_.work.transactions - before.transactions);
    return misses >= column_.pool_pages || misses + 1 < kNegligibleMissRate * transactions;
  };
  fast_forward([&](const Episode& episode) { return pool_is_steady() || episode.effort() > kPoolEffort; },
               config_.stall_timeout);
  if (!pool_is_steady())
    lasting_doubt_ = "its warm-up did not replace every buffer; lower shared_buffers and the data";
}

void VirtualServer::fast_forward(const std::function<bool(Episode&)>& done, Duration stall_timeout) {
  Episode episode(kernel_, tally_, settings_);
  try {
    episode.run_until([&] { return done(episode); }, stall_timeout);
  } catch (const Finding& finding) {
    explain(episode, finding.what());
  }
}

Run VirtualServer::measure(std::uint64_t seed, double slowdown, std::optional<Duration> warmup,
                           std::optional<Duration> duration, EpisodeObserver* observer) {
  EpisodeSettings settings = settings_;
  settings.seed = seed;
  settings.models_memory = true;
  settings.observer = observer;
  settings.parameters.speed /= slowdown;
  std::optional<Episode> episode(std::in_place, kernel_, tally_, settings);
  Run run =
      contend::measure(episode->machine(), *episode,
                       {.clients = clients_,
                        .warmup = warmup,
                        .duration = duration,
                        .stall_timeout = config_.stall_timeout,
                        .simulation = SimulationCost{[&] { return episode->effort(); }, kRunBudget},
                        .first_step = kFirstStep,
                        .pace = {.log_bytes_per_second =
                                     is_on(config_, "fsync")
                                         ? static_cast<std::uint64_t>(settings.parameters.wal_mb_per_s * 1e6)
                                         : 0,
                                 .clients_pause = config_.rate > 0},
                        .trial_keeps_window = true})
          .front();
  if (!run.tps) explain(*episode, run.failure);
  if (observer != nullptr) observer->finish();
  episode.reset();
  run.details.per_transaction = tally_.per_transaction();
  run.wait_samples = tally_.wait_shares(kernel_.turns.board());
  if (const std::string doubt = lasting_doubt_.empty() ? look_ahead() : lasting_doubt_; !doubt.empty()) {
    run.steady = false;
    run.unsteady_because = doubt;
  }
  return run;
}

// A window of milliseconds may end just before the rows of a queue do, so the script is run on for a while.
std::string VirtualServer::look_ahead() {
  if (!shared_.testbed.workload.has(Script::Kind::user) || !tally_.can_run_out()) return "";
  Work since;
  for (const std::uint64_t effort : {kLookAheadEffort, kLookAheadEffort / 8}) {
    since = tally_.work;
    fast_forward([&](const Episode& episode) { return episode.effort() > effort; }, config_.stall_timeout);
  }
  return tally_.doubt_about_rows(since);
}

void VirtualServer::finish() {
  settings_.clients_may_stop = true;
  if (Guest* main_thread = kernel_.find(pgbench_->pid)) main_thread->alarm = kernel_.clock;
  fast_forward([&](const Episode&) { return kernel_.find(pgbench_->pid) == nullptr; }, config_.stall_timeout);
  if (kernel_.has_crashed) fail_with_log("a process of the server has crashed");
  const PgbenchSummary summary =
      summarize_pgbench({*pgbench_->process.wait(kNoLimit), pgbench_->process.output()});
  if (!summary.failure.empty()) fail_with_log(summary.failure);
  const std::string audit = audit_sql(shared_.testbed.workload, tally_.work.transactions);
  if (const std::string wrong =
          audit.empty() ? "" : run_psql("the audit", programs_.write_sql("audit", audit));
      !wrong.empty())
    throw Finding("the audit failed:" + quote_output(wrong));
}

void VirtualServer::explain(const Episode& episode, const std::string& failure) {
  throw_if_interrupted();
  if (!episode.refusal().empty()) {
    throw InputError(fmt::format("{}: {} cannot be simulated; do without it, or leave out --machine",
                                 config_.column, episode.refusal()));
  }
  fail_with_log(failure);
}

void VirtualServer::fail_with_log(const std::string& failure) {
  const std::string log = postmaster_->output();
  std::string cause = cause_in_log(log);
  if (cause.empty() && pgbench_) cause = first_error_of_pgbench(pgbench_->process.output());
  const Workload& workload = shared_.testbed.workload;
  if (cause.starts_with("ERROR:") && tally_.work.transactions == 0 && workload.has(Script::Kind::user) &&
      config_.column == shared_.testbed.plan.columns.front().name)
    reject_script(config_.column, cause);
  throw Finding(fmt::format("{}\nThe server's log ends:{}",
                            cause.empty() ? failure : fmt::format("{} ({})", cause, failure),
                            quote_output(log)));
}

}  // namespace contend::postgres
