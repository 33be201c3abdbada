#include "postgres/simulated/virtual_sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "catalog/experiments.hpp"
#include "catalog/machine_profile.hpp"
#include "host/host.hpp"
#include "measure/experiment_sweep.hpp"
#include "measure/matching.hpp"
#include "measure/planning.hpp"
#include "postgres/comparison.hpp"
#include "postgres/empty_cluster.hpp"
#include "postgres/loaded_cluster.hpp"
#include "postgres/preparation.hpp"
#include "postgres/profiled/server_watch.hpp"
#include "postgres/simulated/jobs.hpp"
#include "postgres/simulated/toolchain.hpp"
#include "postgres/simulated/virtual_server.hpp"
#include "support/json.hpp"
#include "support/names.hpp"

namespace contend::postgres {
namespace {

constexpr int kSimulatedRepeats = 3;

constexpr const char* kNotModelled =
    "This is real PostgreSQL in virtual time. Not modelled are the kernel's own locks, the page faults and "
    "TLB misses of a running backend, and reads from disk: every file is taken to be in the kernel's cache.";
constexpr const char* kRandomAddresses =
    "This host does not let contend turn off address randomization, so the rows may differ a little from run "
    "to run.";

void refuse_native_options(const Request& request) {
  if (request.machine == kPublishedMachine) reject_published_machine("pg");
  if (!request.builds.empty()) {
    throw InputError(
        "--build cannot be simulated, because the simulator needs a build of its own making; give "
        "the source with --source, or leave out --machine");
  }
  if (request.pgbench) {
    throw InputError(
        "--pgbench cannot be simulated, because pgbench is built from the source too; leave out "
        "--pgbench or --machine");
  }
  if (request.counters && !request.counters->empty())
    throw InputError("a simulated machine has a fixed set of counters; write --counters without a list");
}

class VirtualSweep final : public ProbedSweep {
 public:
  explicit VirtualSweep(Request request)
      : request_(std::move(request)),
        profile_(load_profile(request_.machine)),
        match_(request_.match ? std::optional(parse_match(*request_.match)) : std::nullopt),
        prepared_(request_),
        marked_(mark_branches(prepared_.workload)),
        toolchain_(instrumenting_toolchain(prepared_.workspace)) {}

  Plan draft() override {
    Plan plan{
        .experiment = "pg", .origin = "simulated", .machine = profile_.name, .repeats = kSimulatedRepeats};
    const int threads = profile_.parameters.total_threads();
    std::set<int> counts;
    for (const int eighths : {0, 1, 2, 4, 8, 16}) counts.insert(std::max(1, threads * eighths / 8));
    plan.clients.assign(counts.begin(), counts.end());
    plan.columns = prepared_.draft_columns(true);
    plan.provenance.machine_profile = embed_json(to_json(profile_));
    plan.provenance.exact = request_.exact;
    if (request_.affinity != "none") plan.provenance.affinity = request_.affinity;
    return plan;
  }

  void complete(Plan& plan, const Execution& execution) override {
    std::vector<MachineProfile> profiles;
    for (const Column& column : plan.columns) profiles.push_back(profile_for(column));
    if (match_ && std::ranges::max(plan.clients) < match_->clients)
      throw InputError("--match names more clients than any row has; add that count to --clients");
    testbed_.emplace(prepared_.complete(plan, execution, toolchain_));
    prepared_.make_builds_runnable();
    const auto affinity = static_cast<Affinity>(choose_name("affinity", request_.affinity, affinity_names()));
    for (std::size_t i = 0; i < profiles.size(); ++i) {
      const ServerConfig& config = prepared_.configs[i];
      if (config.reconnect && affinity != Affinity::none)
        throw InputError(
            "--affinity cannot be simulated with reconnect, whose backends are not pinned; leave one out");
      columns_.push_back(
          {config,
           {.parameters = profiles[i].parameters, .affinity = affinity, .exact = request_.exact},
           check_settings(*testbed_, config)});
      plan.provenance.server_settings[config.column] = steady_state_settings(config);
    }
    jobs_.emplace(request_.jobs.value_or(usable_cpus()), *testbed_, columns_);
    record_model(plan, profiles, SimulatedCode::server);
    plan.notes.emplace_back(kNotModelled);
    if (!can_fix_addresses()) plan.notes.emplace_back(kRandomAddresses);
    if (match_) match(plan);
  }

  void prepare() override {
    if (shared_) return;
    warn_of_hot_branches(*testbed_, prepared_.configs);
    const Workspace& workspace = prepared_.workspace;
    for (VirtualColumn& column : columns_) {
      column.cluster = loaded_cluster(*testbed_, column.config);
      column.server_preload = preload_for_server(*column.config.build, workspace, prepared_.cache);
    }
    const std::optional<SqlFile>& reset = prepared_.workload.reset;
    shared_.emplace(*testbed_, prepared_.client,
                    pgbench_.emplace(workspace, prepared_.client, marked_.workload), marked_.branches,
                    preload_for_clients(workspace),
                    reset ? testbed_->pgbench.file_for_psql("--reset", *reset) : Path());
  }

  int jobs() const override { return jobs_->count(); }

  // The user's SQL may use up or pile up rows, so each of its runs gets a fresh server.
  bool shares_repeats() const override {
    return !prepared_.workload.has(Script::Kind::user) && !prepared_.workload.reset;
  }

  Run run(const PlannedRun& planned) override { return run_repeats({&planned, 1}).front(); }

  std::vector<Run> run_repeats(std::span<const PlannedRun> repeats) override {
    return run_server(repeats, nullptr);
  }

  Run run_probed(const PlannedRun& planned, Probe& probe) override {
    return run_repeats_probed({&planned, 1}, probe).front();
  }

  std::vector<Run> run_repeats_probed(std::span<const PlannedRun> repeats, Probe& probe) override {
    ServerWatch watch(probe, repeats.front().clients);
    return run_server(repeats, &watch);
  }

 private:
  std::vector<Run> run_server(std::span<const PlannedRun> repeats, EpisodeObserver* observer) {
    const PlannedRun& first = repeats.front();
    const Plan& plan = testbed_->plan;
    const auto column = std::ranges::find(plan.columns, first.column.name, &Column::name);
    const Jobs::Job job(*jobs_);
    std::vector<Run> runs;
    try {
      VirtualServer server(*shared_, columns_[column - plan.columns.begin()], first.clients, first.seed,
                           job.number());
      for (const PlannedRun& planned : repeats) {
        runs.push_back(server.measure(planned.seed, slowdown_, plan.warmup, plan.duration, observer));
        if (!request_.counters) runs.back().details.counters.clear();
      }
      server.finish();
    } catch (const Finding& finding) {
      runs.assign(repeats.size(), {.failure = finding.what()});
    }
    return runs;
  }

  MachineProfile profile_for(const Column& column) const {
    if (column.settings.contains("threads"))
      throw InputError(
          "--set threads cannot be simulated, because each client has a thread of its own; leave it out");
    std::optional<MachineProfile> profile = profile_;
    for (const auto& [name, text] : column.settings) {
      if (name == "machine.access_ns" || name == "machine.instruction_ns") {
        throw InputError(
            fmt::format("--set {} has no effect on real PostgreSQL, which pays for each instruction at a "
                        "rate of its own; "
                        "set machine.server_instruction_ns instead",
                        name));
      }
      if (name.starts_with(kMachinePrefix)) apply_machine_setting(profile, name, text);
    }
    profile->check();
    return *profile;
  }

  // The throughput to match is the most that the clients can do, so the rate is left out.
  void match(Plan& plan) {
    prepare();
    VirtualColumn column = columns_.front();
    column.config.rate = 0;
    const Jobs::Job job(*jobs_);
    std::optional<VirtualServer> server;
    slowdown_ = solve_slowdown(*match_, column.config.column, [&](double slowdown) {
      if (!server || !shares_repeats())
        server.emplace(*shared_, column, match_->clients, plan.seed, job.number());
      return *server->measure(plan.seed, slowdown, std::nullopt, std::nullopt).tps;
    });
    server->finish();
    plan.notes.push_back(
        fmt::format("All computing takes {:.3g} times the machine's own time, which makes {} match {} "
                    "transactions per second "
                    "with {}.",
                    slowdown_, column.config.column, match_->tps, counted(match_->clients, "client")));
  }

  const Request request_;
  const MachineProfile profile_;
  const std::optional<Match> match_;
  Preparation prepared_;
  const MarkedWorkload marked_;
  const Toolchain toolchain_;

  std::optional<Testbed> testbed_;
  std::vector<VirtualColumn> columns_;
  std::optional<Jobs> jobs_;
  std::optional<Pgbench> pgbench_;
  std::optional<VirtualTestbed> shared_;
  double slowdown_ = 1;
};

}  // namespace

std::unique_ptr<ProbedSweep> sweep_in_virtual_time(Request request) {
  refuse_native_options(request);
  return std::make_unique<VirtualSweep>(std::move(request));
}

}  // namespace contend::postgres
