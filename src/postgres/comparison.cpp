#include "postgres/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "observe/host.hpp"
#include "postgres/clusters.hpp"
#include "postgres/findings.hpp"
#include "postgres/installation_copy.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

constexpr int kDefaultRepeats = 10;
constexpr int kFirstPort = 5001;  // only the name of a socket in the private folder

// Gives each BUILD:KEY=VALUE to its build, and returns the assignments that are for all.
std::vector<std::string> assign_to_builds(const std::vector<std::string>& assignments,
                                          std::vector<Column>& builds) {
  std::vector<std::string> shared;
  std::vector<std::string> own_keys;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    const std::size_t colon = assignment.rfind(':', equals);
    const std::string key = split(assignment.substr(colon + 1), '=').front();
    if (key == "workload") throw InputError("`pg` runs one workload at a time; give it with --workload");
    if (equals == std::string::npos || colon == std::string::npos) {
      shared.push_back(assignment);
      continue;
    }
    builds[choose_name("build", assignment.substr(0, colon), names_of(builds))].settings[key] =
        assignment.substr(equals + 1);
    own_keys.push_back(key);
  }
  for (const std::string& assignment : shared) {
    if (const std::string key = split(assignment, '=').front(); std::ranges::count(own_keys, key) > 0) {
      throw InputError(
          fmt::format("--set {} is given for all builds and for one; give it for each", abbreviate(key)));
    }
  }
  return shared;
}

std::vector<Column> plan_columns(const Request& request, const std::vector<Build>& builds,
                                 const Workload& workload) {
  std::vector<Column> contenders;
  for (const Build& build : builds) {
    contenders.push_back({build.name, "", {{"build", build.name}}, default_settings(workload)});
  }
  const std::vector<std::string> shared = assign_to_builds(request.assignments, contenders);
  if (request.control) {
    Column control = contenders.front();
    control.name = "control";
    control.variants["role"] = "control";
    contenders.push_back(std::move(control));
  }
  std::vector<Column> columns = cross_with_settings(contenders, shared);
  // A control is no second contender: one build's settings are still compared with each other.
  if (request.control && builds.size() == 1) {
    for (std::size_t i = 2; i < columns.size(); i += 2) columns[i].baseline = columns.front().name;
  }
  return columns;
}

void record_in_plan(Plan& plan, const std::vector<Build>& builds, const ClientPrograms& client,
                    const Workload& workload, const std::vector<Setup>& setups) {
  for (const Build& build : builds) plan.identity["builds"][build.name] = build.facts;
  plan.identity["pgbench"] = client.version;
  plan.identity["scripts"] = workload.facts();
  for (const Setup& setup : setups) plan.identity["server_settings"][setup.column] = setup.server;
  plan.context["topology"] = topology_facts();
  plan.context["host"] = host_facts();
}

void warn_of_pitfalls(const Bench& bench, const std::vector<Build>& builds,
                      const std::vector<Setup>& setups) {
  const auto warn = [](const std::string& text) { fmt::print(stderr, "warning: {}\n", text); };
  if (const std::string missing = explain_missing_counters(bench.events); !missing.empty()) warn(missing);
  for (const Build& build : builds) {
    if (build.facts["configure"].dump().find("cassert") == std::string::npos) continue;
    warn(build.name + " seems to be built with assertions, which distort timings; rebuild it without them");
  }
  const int scale = std::ranges::min(setups, {}, &Setup::scale).scale;
  const int clients = std::ranges::max(bench.plan.clients);
  if (bench.workload.has(Script::Kind::tpcb) && scale < clients) {
    warn(fmt::format(
        "at scale {0}, tpcb's clients queue for the rows of pgbench_branches; try --set scale={1}", scale,
        clients));
  }
}

class ServerRunner : public Runner {
 public:
  ServerRunner(const Bench& bench, const std::vector<Setup>& setups) {
    const std::vector<Path> folders = make_clusters(bench, setups);
    for (std::size_t i = 0; i < setups.size(); ++i) {
      const Setup& setup = setups[i];
      if (setup.idle > 0) fmt::print(stderr, "{}: making {} idle connections\n", setup.column, setup.idle);
      const int port = kFirstPort + static_cast<int>(i);
      targets_.try_emplace(setup.column, bench, setup, folders[i], port).first->second.start();
    }
    for (const Setup& setup : setups) {
      const Warming warming = targets_.at(setup.column).warm();
      fmt::print(stderr, "{}{}: {}\n", warming.steady ? "" : "warning: ", setup.column, warming.account);
    }
  }

  Run run(const Task& task) override { return targets_.at(task.column.name).measure(task); }

 private:
  std::map<std::string, Target> targets_;
};

}  // namespace

Plan default_plan() {
  Plan plan{.experiment = "pg", .origin = "postgres", .machine = "native", .repeats = kDefaultRepeats};
  for (int clients = 1; clients <= 2 * usable_cpus(); clients *= 2) plan.clients.push_back(clients);
  return plan;
}

Result compare_builds(const Request& request, Plan plan, const Execution& execution) {
  Workload workload = parse_workload(request.workload, request.scripts);
  if (request.setup) workload.setup = read_user_text(*request.setup);
  if (request.reset) workload.reset = read_user_text(*request.reset);
  std::vector<CounterEvent> events;
  if (request.counters) events = resolve_counters(*request.counters);

  forget_pg_environment();
  defer_interrupts();
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, no child would leave an exit status.
  const Workspace workspace(server_account(request.user));
  std::vector<Build> builds = find_builds(request.builds, workspace);
  const ClientPrograms client = choose_client(request.pgbench, builds, workspace);
  plan.columns = plan_columns(request, builds, workload);
  const std::vector<Setup> setups = make_setups(plan, builds, workload);
  record_in_plan(plan, builds, client, workload, setups);
  check_execution(plan, execution);

  const Pgbench pgbench(workspace, client, workload);
  const Bench bench{workspace, workload, pgbench, plan, std::move(events)};
  warn_of_pitfalls(bench, builds, setups);
  for (Build& build : builds) make_runnable(build, workspace);
  ServerRunner runner(bench, setups);
  Result result = execute(plan, runner, execution);
  add_findings(result);
  if (execution.out) write_atomically(*execution.out, to_json_text(result));
  return result;
}

}  // namespace contend::postgres
