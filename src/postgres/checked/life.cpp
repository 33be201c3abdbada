#include "postgres/checked/life.hpp"

#include <fmt/format.h>

#include <numeric>

#include "postgres/checked/mix.hpp"
#include "postgres/checked/rounds.hpp"
#include "postgres/checked/server_finding.hpp"
#include "postgres/simulated/statements.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

// In the units of CheckedKernel::work, which are about nanoseconds of the host.
constexpr std::uint64_t kWorkOfRounds = 1'500'000'000;
constexpr std::uint64_t kWorkOfOwnLivelock = 4'000'000'000;
constexpr std::uint64_t kWorkOfAnyLivelock = 100'000'000'000;

// Each client of a heavy script gets a few transactions all the same.
constexpr int kMinRounds = 8;

// These return a row for each fault, or fail. The extension is not installed, so that the data stays as it
// is.
constexpr std::string_view kIndexAudit = R"(
CREATE FUNCTION pg_temp.check_index(regclass, bool) RETURNS void AS '$libdir/amcheck', 'bt_index_check' LANGUAGE C;
SELECT count(pg_temp.check_index(oid, pg_relation_size(indrelid) < 2000000)) AS unused FROM (
  SELECT pg_class.oid, indrelid FROM pg_class JOIN pg_index ON indexrelid = pg_class.oid
  WHERE pg_class.oid >= 16384 AND relkind = 'i' AND relam = 403 AND relpersistence = 'p' AND indisvalid
    AND pg_relation_size(pg_class.oid) < 2000000 OFFSET 0) small \gset
)";

// A row for each logged table. Where its rows lie stands for their contents if it is large.
constexpr std::string_view kDigest = R"(
SELECT format('SELECT format(''%%s with %%s rows and the hash %%s'', %L, count(*), sum(hashtid(ctid)::int8 + %s)) FROM ONLY %s t',
  oid::regclass, CASE WHEN pg_relation_size(oid) < 2000000 THEN 'hashtext((t.*)::text)' ELSE '0' END, oid::regclass)
FROM pg_class WHERE oid >= 16384 AND relkind = 'r' AND relpersistence = 'p' ORDER BY oid \gexec
)";
constexpr std::string_view kDigestFollows = "the tables:";

// Makes the transactions durable that were not meant to be yet.
constexpr std::string_view kFlush = R"(
SET synchronous_commit = on;
SELECT pg_logical_emit_message(true, 'contend', '') AS unused \gset
)";

constexpr std::string_view kNoFlush = "SET synchronous_commit = off;";

// An error of class 42 names something that does not exist. So early, that may be the fault of the script.
constexpr std::uint64_t kCommitsOfSoundScript = 100;

struct OutOfTime {};

class Life {
 public:
  Life(const VirtualTestbed& shared, const CheckedColumn& column, const LifeRequest& request)
      : shared_(shared),
        workload_(shared.testbed.workload),
        column_(column),
        request_(request),
        plot_(draw_plot(request.seed, column.server.config, column.settings, workload_,
                        shared.testbed.plan.clients)),
        programs_(shared, column.server, request.job) {
    result_.ran.resize(column.patch.code().size());
  }

  LifeResult run() {
    programs_.restore_data();
    try {
      start_first_server();
      if (workload_.reset) run_psql(shared_.reset_file);
      if (workload_.has(Script::Kind::self_checking)) run_psql(programs_.write_sql("setup", mix_setup_sql()));
      phase_ = "";
      run_clients();
      audit_and_recover();
      result_.is_whole = true;
    } catch (const ServerFailure& failure) {
      explain(failure);
    } catch (const OutOfTime&) {
      if (kernel_->work_since_progress() < kWorkOfOwnLivelock) return {};
      throw InputError(
          "--budget ran out while a statement had been running for seconds, which may be a livelock; raise "
          "--budget");
    }
    note_patched_lines();
    return result_;
  }

 private:
  bool runs_users_sql() const {
    return workload_.has(Script::Kind::user) || workload_.setup || workload_.reset;
  }

  void start_server() {
    const std::int64_t clock = kernel_ ? kernel_->clock : 0;
    if (kernel_) note_patched_lines();
    kernel_.emplace(programs_.room_for_mappings(), programs_.epoch(), request_.seed);
    kernel_->clock = clock;
    kernel_->may_fill_shared_memory = runs_users_sql();
    kernel_->on_turn = [this] {
      if (std::chrono::steady_clock::now() > request_.deadline) throw OutOfTime{};
    };
    column_.patch.give_to(kernel_->stops());
    rounds_.emplace(*kernel_, request_.seed, plot_.config.stall_timeout);
    postmaster_ = &kernel_->start(programs_.postmaster(plot_.config.server), Guest::Role::server).process;
    kernel_->livelock_work = kWorkOfAnyLivelock;
    rounds_->run_until([&] { return programs_.server_is_ready(); });
  }

  // A postmaster that gives up before it has a child has found fault with its settings.
  void start_first_server() {
    try {
      start_server();
    } catch (const ServerFailure& failure) {
      const bool has_crashed = failure.message.find("crashed") != std::string::npos;
      if (kernel_->guests.size() > 1 || has_crashed) throw;
      throw InputError(fmt::format("the server of '{}' refuses to start: {}{}", plot_.config.column,
                                   failure.message, quote_output(postmaster_->output())));
    }
  }

  void note_patched_lines() {
    for (std::size_t i = 0; i < result_.ran.size(); ++i)
      result_.ran[i] = result_.ran[i] || kernel_->stops().patched[i].has_run;
  }

  std::string run_psql(const Path& file) {
    const Kernel::Program psql = kernel_->start(programs_.psql(file), Guest::Role::helper);
    rounds_->run_until([&] { return kernel_->find(psql.pid) == nullptr; });
    if (psql.process.wait(kNoLimit) == 0) return psql.process.output();
    if (file == shared_.reset_file) throw InputError("--reset failed:" + quote_output(psql.process.output()));
    throw ServerFailure{checking::Verdict::invariant,
                        "psql has failed:" + quote_output(psql.process.output())};
  }

  void run_clients() {
    std::vector<std::string> words =
        shared_.pgbench.with_weights(plot_.weights)
            .command(plot_.config, plot_.clients, plot_.clients, request_.seed, 48h);
    // Its progress reports would make the first client look busy.
    const auto progress = std::ranges::find(words, "-P");
    words.erase(progress, progress + 2);
    const Kernel::Program pgbench = kernel_->start(programs_.workload(words), Guest::Role::workload);
    if (!workload_.has(Script::Kind::user)) kernel_->livelock_work = kWorkOfOwnLivelock;
    const std::uint64_t end = kernel_->work() + kWorkOfRounds;
    for (int round = 0; (round < kMinRounds || kernel_->work() < end) && !kernel_->has_lost_client; ++round)
      rounds_->play_round();
    const bool clients_rest = rounds_->let_clients_finish();
    commits_ = kernel_->commits;
    result_.transactions = std::reduce(commits_.begin(), commits_.end());
    result_.preemptions = rounds_->preemptions();
    result_.cut_short_by = kernel_->tolerated_error;
    result_.background_error = kernel_->background_error;
    const bool has_failed = kernel_->has_lost_client_to_fault;
    // A client may wait for a lock that another keeps between its transactions. Once all have gone, a backend
    // that still does not end is stuck.
    if (!clients_rest && !has_failed) {
      kernel_->find(pgbench.pid)->add_signal(SIGKILL);
      const auto is_left = [](const auto& entry) {
        return entry.second.serves_workload && !entry.second.has_ended;
      };
      rounds_->run_until([&] {
        return kernel_->find(pgbench.pid) == nullptr && std::ranges::none_of(kernel_->guests, is_left);
      });
    }
    kernel_->livelock_work = kWorkOfAnyLivelock;
    if (!has_failed) return;
    const std::string error = "a client has stopped: " + first_error_of_pgbench(pgbench.process.output());
    if (result_.transactions == 0 && workload_.has(Script::Kind::user)) throw InputError(error);
    throw ServerFailure{checking::Verdict::invariant, error};
  }

  // Returns the digest of the tables.
  std::string audit(bool flushes) {
    const std::string own = workload_.has(Script::Kind::self_checking)
                                ? mix_audit_sql(commits_)
                                : audit_sql(workload_, result_.transactions);
    const std::string output =
        run_psql(programs_.write_sql("audit", fmt::format("{}{}{}\\echo {}\n{}", flushes ? kFlush : kNoFlush,
                                                          own, kIndexAudit, kDigestFollows, kDigest)));
    const std::size_t digest = output.find(kDigestFollows);
    if (digest == 0) return output;
    throw ServerFailure{checking::Verdict::invariant,
                        "the audit has failed:" + quote_output(output.substr(0, digest))};
  }

  void audit_and_recover() {
    phase_ = "after the last client";
    const bool may_commit_lazily = runs_users_sql() || plot_.config.server.contains("synchronous_commit");
    const std::vector<std::string> before = split(audit(may_commit_lazily), '\n');
    phase_ = "in the recovery after a kill -9";
    plot_.config.server["fsync"] = plot_.config.server["autovacuum"] = "off";
    plot_.config.server["max_worker_processes"] = "0";  // An extension's worker may write to the tables.
    start_server();
    phase_ = "after a kill -9 and recovery";
    const std::vector<std::string> after = split(audit(false), '\n');
    const auto [was, is] = std::ranges::mismatch(before, after);
    if (was == before.end() && is == after.end()) return;
    throw ServerFailure{checking::Verdict::invariant,
                        fmt::format("{} has become {}", was != before.end() ? *was : "nothing",
                                    is != after.end() ? *is : "nothing")};
  }

  void explain(const ServerFailure& failure) {
    const std::size_t error = failure.message.find("reports ERROR:");
    if (failure.sqlstate.starts_with("42") && error != std::string::npos &&
        workload_.has(Script::Kind::user) && phase_.empty() &&
        std::reduce(kernel_->commits.begin(), kernel_->commits.end()) < kCommitsOfSoundScript)
      result_.error_of_script = failure.message.substr(failure.message.find("ERROR", error));
    result_.verdict = failure.verdict;
    CheckFinding& finding = result_.finding.emplace(
        explain_server_failure(*kernel_, failure, postmaster_->output(), request_.whole_trace));
    if (!phase_.empty()) finding.message = fmt::format("{}, {}", phase_, finding.message);
    finding.scenario = "pg";
    finding.scenario_summary = plot_.summary;
  }

  const VirtualTestbed& shared_;
  const Workload& workload_;
  const CheckedColumn& column_;
  const LifeRequest& request_;
  ServerPlot plot_;
  const GuestPrograms programs_;

  std::optional<CheckedKernel> kernel_;
  std::optional<Rounds> rounds_;
  Process* postmaster_ = nullptr;
  std::string phase_ = "before the first client";
  std::vector<std::uint64_t> commits_;
  LifeResult result_;
};

}  // namespace

LifeResult live_once(const VirtualTestbed& shared, const CheckedColumn& column, const LifeRequest& request) {
  return Life(shared, column, request).run();
}

}  // namespace contend::postgres
