#include "postgres/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/host.hpp"
#include "measure/planning.hpp"
#include "postgres/columns.hpp"
#include "postgres/installation_copy.hpp"
#include "postgres/server_runner.hpp"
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

class BuildSweep final : public Sweep {
 public:
  explicit BuildSweep(Request request) : request_(std::move(request)), workload_(read_workload(request_)) {
    if (request_.counters) events_ = resolve_counters(*request_.counters);
  }

  Plan draft() override {
    forget_pg_environment();
    defer_interrupts();
    workspace_.emplace(server_account(request_.user));
    builds_ = find_builds(request_.builds, *workspace_);
    client_ = choose_client(request_.pgbench, builds_, *workspace_);
    Plan plan = default_plan();
    plan.columns = plan_columns(request_, builds_, workload_);
    return plan;
  }

  void complete(Plan& plan, const Execution& /*execution*/) override {
    configs_ = make_server_configs(plan, builds_, workload_);
    record_in_plan(plan, builds_, client_, workload_, configs_);
    pgbench_.emplace(*workspace_, client_, workload_);
    testbed_.emplace(Testbed{*workspace_, workload_, *pgbench_, plan, events_});
  }

  void prepare() override {
    warn_of_pitfalls(*testbed_, configs_);
    for (Build& build : builds_) make_runnable(build, *workspace_);
    servers_.emplace(*testbed_).start(configs_);
  }

  // Servers that were measured at the same time would disturb each other.
  int jobs() const override { return 1; }

  Run run(const PlannedRun& planned) override { return servers_->run(planned); }

 private:
  Request request_;
  Workload workload_;
  std::vector<CounterEvent> events_;
  std::optional<Workspace> workspace_;
  std::vector<Build> builds_;
  ClientPrograms client_;
  std::vector<ServerConfig> configs_;
  std::optional<Pgbench> pgbench_;
  std::optional<Testbed> testbed_;
  std::optional<ServerRunner> servers_;
};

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

std::unique_ptr<Sweep> sweep_of_builds(Request request) {
  return std::make_unique<BuildSweep>(std::move(request));
}

}  // namespace contend::postgres
