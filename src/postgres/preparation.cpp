#include "postgres/preparation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "postgres/columns.hpp"
#include "postgres/installation_copy.hpp"
#include "postgres/sources/installations.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/names.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

Workload read_workload(const Request& request, const std::vector<Script>& by_default) {
  Workload workload = parse_workload(request.workload, request.scripts);
  if (!request.workload && request.scripts.empty() && !by_default.empty()) workload.scripts = by_default;
  if (request.setup) workload.setup = SqlFile{*request.setup, read_user_text(*request.setup)};
  if (request.reset) workload.reset = SqlFile{*request.reset, read_user_text(*request.reset)};
  return workload;
}

Workspace open_workspace(const Request& request) {
  forget_pg_environment();
  defer_interrupts();
  return Workspace(server_account(request.user));
}

Cache open_cache(const Workspace& workspace) {
  const std::uint64_t limit = cache_limit();
  try {
    return {cache_home() / "postgres", limit};
  } catch (const HostError& error) {
    fmt::print(stderr, "warning: {}. Nothing is kept for the next command.\n", error.what());
    return {workspace.own("cache"), limit};
  }
}

// A resumed file can be compared with the plan only once the builds are known.
void check_output(const Plan& plan, Execution execution) {
  if (execution.out && std::exchange(execution.resume, false)) execution.force = true;
  check_execution(plan, execution);
}

}  // namespace

Preparation::Preparation(Request request, const std::vector<Script>& by_default)
    : workload(read_workload(request, by_default)),
      workspace(open_workspace(request)),
      cache(open_cache(workspace)),
      request_(std::move(request)) {}

std::vector<Column> Preparation::draft_columns(bool needs_source) {
  const bool from_source = needs_source || request_.builds_from_source();
  if (!from_source || !request_.builds.empty()) builds = find_builds(request_.builds, workspace);
  if (from_source) {
    sources_ = plan_source_columns(request_, names_of(builds), store_.emplace(cache, workspace), cache);
    store_->unlock();
  }
  for (const SourceColumn& source : sources_) builds.push_back(source.build);
  return plan_columns(request_, builds, workload);
}

Testbed Preparation::complete(Plan& plan, const Execution& execution, const Toolchain& toolchain) {
  if (store_) {
    make_server_configs(plan, builds, workload);  // throws if a setting is bad
    check_output(plan, execution);
    std::ranges::move(install_columns(sources_, toolchain, *store_, cache),
                      builds.end() - std::ssize(sources_));
  }
  client = choose_client(request_.pgbench, builds, workspace);
  configs = make_server_configs(plan, builds, workload);
  record_in_plan(plan);
  return {workspace, cache, workload, pgbench_.emplace(workspace, client, workload), plan};
}

void Preparation::record_in_plan(Plan& plan) const {
  Provenance& provenance = plan.provenance;
  for (const Build& build : builds) provenance.builds.emplace_back(build.name, build.facts);
  provenance.pgbench = client.version;
  provenance.scripts = workload.facts();
  for (const ServerConfig& config : configs) provenance.server_settings[config.column] = config.server;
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

std::string Preparation::diff(const Build& from, const Build& to) const {
  const auto tree_of = [&](const Build& build) {
    return std::ranges::find(sources_, build.name,
                             [](const SourceColumn& source) { return source.build.name; })
        ->tree;
  };
  return store_->git({"diff-tree", "-r", "--unified=0", "--no-prefix", tree_of(from), tree_of(to)});
}

void Preparation::make_builds_runnable() {
  for (Build& build : builds) make_runnable(build, workspace);
}

}  // namespace contend::postgres
