#include "commands/pg/server_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/pg/clusters.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

constexpr int kFirstPort = 5001;  // only the name of a socket in the private folder

void tell_warming(const std::string& column, const Warming& warming) {
  fmt::print(stderr, "{}{}: {}\n", warming.steady ? "" : "warning: ", column, warming.account);
}

}  // namespace

void ServerRunner::start(const std::vector<Setup>& setups) {
  const std::vector<Path> folders = make_clusters(bench_, setups);
  for (std::size_t i = 0; i < setups.size(); ++i) {
    const Setup& setup = setups[i];
    if (setup.idle > 0) fmt::print(stderr, "{}: making {} idle connections\n", setup.column, setup.idle);
    const int port = kFirstPort + static_cast<int>(i);
    targets_.try_emplace(setup.column, bench_, setup, folders[i], port).first->second.start();
  }
  warm();
}

// Failures are held back, so that one that all servers share is told once.
void ServerRunner::warm() {
  std::vector<std::pair<std::string, Warming>> failures;
  for (const Column& column : bench_.plan.columns) {
    const Warming warming = targets_.at(column.name).warm();
    if (warming.workload_failed) {
      failures.emplace_back(column.name, warming);
    } else {
      tell_warming(column.name, warming);
    }
  }
  if (failures.size() == targets_.size() && !any_slice_succeeds()) {
    throw InputError(
        fmt::format("the workload fails on every server: {}\n{}", failures.front().second.account,
                    bench_.workload.has(Script::Kind::user)
                        ? "Check the script; if it needs tables of its own, create them with --setup FILE."
                        : "Check what --set and --setup change."));
  }
  for (const auto& [column, warming] : failures) tell_warming(column, warming);
}

// Warming may have more clients and last longer than a slice, and a script may fail for that alone.
bool ServerRunner::any_slice_succeeds() {
  const Plan& plan = bench_.plan;
  return std::ranges::any_of(plan.columns, [&](const Column& column) {
    return run({column, std::ranges::min(plan.clients), 0, plan.seed}).failure.empty();
  });
}

}  // namespace contend::postgres
