#include "postgres/server_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "postgres/clusters.hpp"
#include "support/errors.hpp"

namespace contend::postgres {
namespace {

constexpr int kFirstPort = 5001;  // It only names a socket in the private folder.

}  // namespace

void ServerRunner::start(const std::vector<ServerConfig>& configs) {
  const std::vector<Path> folders = make_clusters(testbed_, configs);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    const ServerConfig& config = configs[i];
    if (config.idle > 0) fmt::print(stderr, "{}: making {} idle connections\n", config.column, config.idle);
    const int port = kFirstPort + static_cast<int>(i);
    servers_.try_emplace(config.column, testbed_, config, folders[i], port).first->second.start();
  }
  warm();
}

// Failures are collected first, so that a failure on every server is reported only once.
void ServerRunner::warm() {
  std::vector<std::pair<std::string, WarmupResult>> failures;
  for (const Column& column : testbed_.plan.columns) {
    const WarmupResult warming = servers_.at(column.name).warm();
    if (warming.workload_failed) {
      failures.emplace_back(column.name, warming);
    } else {
      print_warmup(column.name, warming);
    }
  }
  if (failures.size() == servers_.size() && !any_slice_succeeds()) {
    const std::string& error = failures.front().second.message;
    if (testbed_.workload.has(Script::Kind::user)) reject_script("every server", error);
    throw InputError(
        fmt::format("the workload fails on every server: {}\nCheck what --set and --setup change.", error));
  }
  for (const auto& [column, warming] : failures) print_warmup(column, warming);
}

// A warm-up may have more clients and last longer than a slice, and a script may fail only because of that.
bool ServerRunner::any_slice_succeeds() {
  const Plan& plan = testbed_.plan;
  return std::ranges::any_of(plan.columns, [&](const Column& column) {
    return run({column, std::ranges::min(plan.clients), 0, plan.seed}).failure.empty();
  });
}

}  // namespace contend::postgres
