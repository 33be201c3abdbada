#include "postgres/server_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>

#include "catalog/machine_profile.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::postgres {
namespace {

constexpr double kBytesPerScale = 15.0 * (1 << 20);
constexpr int kSpareConnections = 10;
constexpr int kMaxProcesses = 262143;          // PostgreSQL's MAX_BACKENDS
constexpr int kUsualLocksPerTransaction = 64;  // No version has a lower default.

// These would move the server's files or socket, open it to others, or hide its messages.
constexpr std::array kReservedSettings{"listen_addresses",  "unix_socket_directories",
                                       "unix_socket_group", "unix_socket_permissions",
                                       "data_directory",    "config_file",
                                       "external_pid_file", "logging_collector",
                                       "log_destination",   "ident_file",
                                       "hba_file",          "port"};

void set_on_server(ServerConfig& config, const std::string& name, const std::string& value) {
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos) {
    throw InputError(fmt::format("--set: '{}' is not the name of a setting", abbreviate(name)));
  }
  if (std::ranges::count(kReservedSettings, name) > 0) {
    throw InputError(
        fmt::format("--set {}: contend sets this itself, to keep the server private; leave it out", name));
  }
  if (name == "max_wal_size" || name == "checkpoint_timeout") config.manual_checkpoints = false;
  config.server[name] = value;
}

ServerConfig read_config(const Column& column, const std::vector<Build>& builds) {
  ServerConfig config{.column = column.name,
                      .build = &find_named("build", column.variants.at("build"), builds)};
  for (const auto& setting : column.settings) {
    const auto& [name, value] = setting;
    const auto count = [&](int min, int max) {
      return static_cast<int>(parse_integer(setting.first, setting.second, min, max));
    };
    if (name == "scale") {
      config.scale = count(1, 20000);
    } else if (name == "children") {
      config.children = count(1, 100000);
    } else if (name == "idle") {
      config.idle = count(0, 100000);
    } else if (name == "threads") {
      config.threads = count(1, 4096);
    } else if (name == "rate") {
      config.rate = count(0, 1000000000);
    } else if (name == "reconnect") {
      config.reconnect = parse_switch(name, value);
    } else if (name == "data_checksums") {
      config.data_checksums = parse_switch(name, value);
    } else if (name == "protocol") {
      choose_name("protocol", value, {"prepared", "extended", "simple"});
      config.protocol = value;
    } else if (name == "stall_timeout") {
      config.stall_timeout = parse_duration(name, value, 1ms, 24h);
    } else if (name != "workload" && !name.starts_with(kMachinePrefix)) {
      set_on_server(config, name, value);
    }
  }
  return config;
}

void add_server_defaults(ServerConfig& config, const Workload& workload, int clients, int connections) {
  Choices& server = config.server;
  server.emplace("max_connections", std::to_string(connections));
  connections =
      static_cast<int>(parse_integer("max_connections", server["max_connections"], 1, kMaxProcesses));
  if (const int least = config.idle + clients + 2; connections < least) {
    throw InputError(
        fmt::format("max_connections={} is too few for {} clients and {} idle connections; leave it "
                    "out, or give at least {}",
                    connections, clients, config.idle, least));
  }
  server.emplace("autovacuum", "off");
  server.emplace("log_checkpoints", "on");
  if (config.manual_checkpoints) {
    // Leave room for several full-page images of every page.
    const double megabytes = std::clamp(8 * config.table_bytes(workload) / (1 << 20), 8192.0, 2000000.0);
    server.emplace("max_wal_size", fmt::format("{:.0f}MB", megabytes));
    server.emplace("min_wal_size", "1GB");
    server.emplace("checkpoint_timeout", "1d");
  }
  if (workload.has(Script::Kind::partition_scan)) {
    // Versions guess the size of an empty table differently, and would not agree on the plan.
    server.emplace("max_parallel_workers_per_gather", "0");
    if (config.build->settings.contains("jit")) server.emplace("jit", "off");
  }
}

// Returns the max_prepared_transactions that makes the shared lock table large enough. That table has
// max_locks_per_transaction entries for each connection and each prepared transaction. From PostgreSQL 18,
// max_locks_per_transaction also sizes the fast path, which is what partition-scan measures. So the table is
// enlarged with slots for prepared transactions, which stay unused.
int slots_for_locks(const ServerConfig& config, int clients) {
  const auto given = config.server.find("max_locks_per_transaction");
  const std::int64_t each = given == config.server.end()
                                ? kUsualLocksPerTransaction
                                : parse_integer(given->first, given->second, 10, INT_MAX);
  const std::int64_t locks = std::int64_t{config.children + kUsualLocksPerTransaction} * (clients + 1);
  const std::int64_t slots = locks / each + 1 - std::stoi(config.server.at("max_connections"));
  if (slots <= kMaxProcesses) return static_cast<int>(std::max<std::int64_t>(slots, 0));
  throw InputError(
      fmt::format("{} clients that each lock {} children do not fit in the server's lock table; lower "
                  "either, or raise max_locks_per_transaction with --set",
                  clients, config.children));
}

}  // namespace

double ServerConfig::table_bytes(const Workload& workload) const {
  return workload.needs_pgbench_tables() ? scale * kBytesPerScale : 0;
}

std::string ServerConfig::initdb_choices() const {
  return fmt::format("{}{}", data_checksums ? "checksums" : "",
                     has_small_wal_segments ? " small segments" : "");
}

Choices default_settings(const Workload& workload) {
  // A script that was written for plain pgbench may not survive being prepared.
  Choices settings{{"workload", workload.name()},
                   {"protocol", workload.has(Script::Kind::user) ? "simple" : "prepared"},
                   {"fsync", "off"},
                   {"data_checksums", "off"}};
  if (workload.needs_pgbench_tables()) settings["scale"] = std::to_string(ServerConfig().scale);
  if (workload.has(Script::Kind::partition_scan))
    settings["children"] = std::to_string(ServerConfig().children);
  return settings;
}

std::vector<ServerConfig> make_server_configs(const Plan& plan, const std::vector<Build>& builds,
                                              const Workload& workload) {
  const int clients = std::ranges::max(plan.clients);
  // max_connections sizes shared arrays, so every column gets the same value to keep the comparison fair.
  int connections = 100;
  std::vector<ServerConfig> configs;
  for (const Column& column : plan.columns) {
    const ServerConfig& config = configs.emplace_back(read_config(column, builds));
    // With reconnect, an exiting backend still holds its connection slot while its client connects again.
    connections =
        std::max(connections, config.idle + clients * (config.reconnect ? 3 : 1) + kSpareConnections);
  }
  for (ServerConfig& config : configs) add_server_defaults(config, workload, clients, connections);
  if (!workload.has(Script::Kind::partition_scan)) return configs;
  int slots = 0;
  for (const ServerConfig& config : configs) slots = std::max(slots, slots_for_locks(config, clients));
  for (ServerConfig& config : configs)
    config.server.emplace("max_prepared_transactions", std::to_string(slots));
  return configs;
}

}  // namespace contend::postgres
