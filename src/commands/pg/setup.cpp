#include "commands/pg/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::postgres {
namespace {

constexpr double kBytesPerScale = 15.0 * (1 << 20);
constexpr int kSpareConnections = 10;

// These would move the server's files or socket, open it to others, or hide its messages.
constexpr std::array kReservedSettings{"port",
                                       "listen_addresses",
                                       "unix_socket_directories",
                                       "unix_socket_group",
                                       "unix_socket_permissions",
                                       "data_directory",
                                       "config_file",
                                       "hba_file",
                                       "ident_file",
                                       "external_pid_file",
                                       "logging_collector",
                                       "log_destination"};

void set_on_server(Setup& setup, const std::string& name, const std::string& value) {
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos) {
    throw InputError(fmt::format("--set: '{}' is not the name of a setting", abbreviate(name)));
  }
  if (std::ranges::count(kReservedSettings, name) > 0) {
    throw InputError(
        fmt::format("--set {}: contend sets this itself, to keep the server private; leave it out", name));
  }
  if (name == "max_wal_size" || name == "checkpoint_timeout") setup.manual_checkpoints = false;
  setup.server[name] = value;
}

Setup read_setup(const Column& column, const std::vector<Build>& builds) {
  Setup setup{.column = column.name, .build = &find_named("build", column.variants.at("build"), builds)};
  for (const auto& setting : column.settings) {
    const auto& [name, value] = setting;
    const auto count = [&](int least, int most) {
      return static_cast<int>(parse_integer(setting.first, setting.second, least, most));
    };
    if (name == "scale") {
      setup.scale = count(1, 20000);
    } else if (name == "children") {
      setup.children = count(1, 100000);
    } else if (name == "idle") {
      setup.idle = count(0, kMostIdle);
    } else if (name == "threads") {
      setup.threads = count(1, 4096);
    } else if (name == "reconnect") {
      setup.reconnect = parse_switch(name, value);
    } else if (name == "protocol") {
      choose_name("protocol", value, {"prepared", "extended", "simple"});
      setup.protocol = value;
    } else if (name != "workload") {
      set_on_server(setup, name, value);
    }
  }
  return setup;
}

// A backend that is still leaving holds its place while its client connects anew.
int connections_needed(const Setup& setup, int clients) {
  return setup.idle + clients * (setup.reconnect ? 3 : 1) + kSpareConnections;
}

void add_server_defaults(Setup& setup, const Workload& workload, int clients, int connections) {
  Choices& server = setup.server;
  server.emplace("max_connections", std::to_string(connections));
  connections = static_cast<int>(parse_integer("max_connections", server["max_connections"], 1, 262143));
  if (const int least = setup.idle + clients + 2; connections < least) {
    throw InputError(
        fmt::format("max_connections={} is too few for {} clients and {} idle connections; leave it "
                    "out, or give at least {}",
                    connections, clients, setup.idle, least));
  }
  server.emplace("autovacuum", "off");
  server.emplace("log_checkpoints", "on");
  if (setup.manual_checkpoints) {
    // Room for an image of every page several times over.
    const double megabytes = std::clamp(8 * setup.table_bytes(workload) / (1 << 20), 8192.0, 2000000.0);
    server.emplace("max_wal_size", fmt::format("{:.0f}MB", megabytes));
    server.emplace("min_wal_size", "1GB");
    server.emplace("checkpoint_timeout", "1d");
  }
  if (workload.has(Script::Kind::partition_scan)) {
    const std::int64_t locks = std::int64_t{setup.children + 64} * (clients + 1);
    server.emplace("max_locks_per_transaction",
                   std::to_string(std::max<std::int64_t>(64, locks / connections + 1)));
    // Versions guess the size of an empty table differently, and would not agree on the plan.
    server.emplace("max_parallel_workers_per_gather", "0");
    if (setup.build->major >= 1100) server.emplace("jit", "off");
  }
}

}  // namespace

double Setup::table_bytes(const Workload& workload) const {
  return workload.needs_pgbench_tables() ? scale * kBytesPerScale : 0;
}

Choices default_settings(const Workload& workload) {
  // A script that was written for plain pgbench may not survive being prepared.
  Choices settings{{"workload", workload.name()},
                   {"protocol", workload.has(Script::Kind::user) ? "simple" : "prepared"},
                   {"fsync", "off"}};
  if (workload.needs_pgbench_tables()) settings["scale"] = std::to_string(Setup().scale);
  if (workload.has(Script::Kind::partition_scan)) settings["children"] = std::to_string(Setup().children);
  return settings;
}

const std::vector<std::string>& own_setting_names() {
  static const std::vector<std::string> names{"scale",   "children",  "idle",
                                              "threads", "reconnect", "protocol"};
  return names;
}

std::vector<Setup> make_setups(const Plan& plan, const std::vector<Build>& builds, const Workload& workload) {
  const int clients = std::ranges::max(plan.clients);
  // max_connections sizes shared arrays, so all columns get the same: only what the user varies may differ.
  int connections = 100;
  std::vector<Setup> setups;
  for (const Column& column : plan.columns) {
    setups.push_back(read_setup(column, builds));
    connections = std::max(connections, connections_needed(setups.back(), clients));
  }
  for (Setup& setup : setups) add_server_defaults(setup, workload, clients, connections);
  return setups;
}

}  // namespace contend::postgres
