#include "postgres/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/host.hpp"
#include "measure/planning.hpp"
#include "postgres/columns.hpp"
#include "postgres/installation_copy.hpp"
#include "postgres/server_runner.hpp"
#include "runs/checkpoint.hpp"
#include "runs/ledger.hpp"
#include "support/interrupt.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

constexpr int kDefaultRepeats = 10;

void record_in_plan(Plan& plan, const std::vector<Build>& builds, const ClientPrograms& client,
                    const Workload& workload, const std::vector<ServerConfig>& configs) {
  Provenance& provenance = plan.provenance;
  for (const Build& build : builds) provenance.builds.emplace_back(build.name, build.facts);
  provenance.pgbench = client.version;
  provenance.scripts = workload.facts();
  for (const ServerConfig& config : configs) provenance.server_settings[config.column] = config.server;
  record_host(provenance);
  // The title names only the settings that all columns share, and a column's name only those given as a list.
  for (const char* name : {"fsync", "data_checksums"}) {
    const auto is_like_first = [&](const Column& column) {
      return column.settings.at(name) == plan.columns.front().settings.at(name);
    };
    if (std::ranges::all_of(plan.columns, is_like_first)) continue;
    for (const Column& column : plan.columns) {
      if (column.name.find(name) == std::string::npos)
        plan.notes.push_back(fmt::format("{} runs with {}={}.", column.name, name, column.settings.at(name)));
    }
  }
}

void warn_of_pitfalls(const Testbed& testbed, const std::vector<ServerConfig>& configs) {
  const auto warn = [](const std::string& text) { fmt::print(stderr, "warning: {}\n", text); };
  if (const std::string missing = explain_missing_counters(testbed.events); !missing.empty()) warn(missing);
  const int scale = std::ranges::min(configs, {}, &ServerConfig::scale).scale;
  const int clients = std::ranges::max(testbed.plan.clients);
  if (testbed.workload.has(Script::Kind::tpcb) && scale < clients) {
    warn(fmt::format(
        "at scale {0}, tpcb's clients queue for the rows of pgbench_branches; try --set scale={1}", scale,
        clients));
  }
  if (const int threads = std::ranges::max(configs, {}, &ServerConfig::threads).threads; threads > clients) {
    warn(fmt::format("--set threads={} acts as {}, since pgbench has at most one for each client", threads,
                     clients));
  }
}

bool has_runs_to_make(const Plan& plan, const Execution& execution) {
  const Result outline = outline_of(plan);
  Ledger ledger(outline);
  if (const std::optional<Result> saved = read_resumable(outline, execution)) ledger.add_all(*saved);
  return !ledger.gaps(execution.shard, execution.shards).empty();
}

}  // namespace

Plan default_plan() {
  Plan plan{.experiment = "pg", .origin = "postgres", .machine = "native", .repeats = kDefaultRepeats};
  for (int clients = 1; clients <= 2 * usable_cpus(); clients *= 2) plan.clients.push_back(clients);
  return plan;
}

Workload read_workload(const Request& request) {
  Workload workload = parse_workload(request.workload, request.scripts);
  if (request.setup) workload.setup = SqlFile{*request.setup, read_user_text(*request.setup)};
  if (request.reset) workload.reset = SqlFile{*request.reset, read_user_text(*request.reset)};
  return workload;
}

Result compare_builds(const Request& request, Plan plan, Execution execution) {
  const Workload workload = read_workload(request);
  std::vector<CounterEvent> events;
  if (request.counters) events = resolve_counters(*request.counters);

  forget_pg_environment();
  defer_interrupts();
  const Workspace workspace(server_account(request.user));
  std::vector<Build> builds = find_builds(request.builds, workspace);
  const ClientPrograms client = choose_client(request.pgbench, builds, workspace);
  plan.columns = plan_columns(request, builds, workload);
  const std::vector<ServerConfig> configs = make_server_configs(plan, builds, workload);
  record_in_plan(plan, builds, client, workload, configs);
  check_execution(plan, execution);

  const Pgbench pgbench(workspace, client, workload);
  const Testbed testbed{workspace, workload, pgbench, plan, std::move(events)};
  ServerRunner runner(testbed);
  if (has_runs_to_make(plan, execution)) {
    warn_of_pitfalls(testbed, configs);
    for (Build& build : builds) make_runnable(build, workspace);
    runner.start(configs);
  }
  return execute(plan, runner, execution);
}

}  // namespace contend::postgres
