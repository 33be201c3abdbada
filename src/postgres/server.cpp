#include "postgres/server.hpp"

#include <fmt/format.h>

#include <thread>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr Duration kTimeToStart = 10min;  // a huge pool, or recovery after a crash
constexpr const char* kIdleApplication = "contend idle";
constexpr const char* kIsPgbench = "client_port IS NOT NULL AND application_name NOT LIKE 'contend%'";
constexpr const char* kIsWorkloadRelation = "oid >= 16384";  // a relation made after initdb

// Before PostgreSQL 15, statistics are read from the collector's file, which may be this old.
constexpr Duration kStatisticsMaxAge = 510ms;

}  // namespace

// The postmaster is started without pg_ctl, so that it is signalled if we die and we get its messages.
// SIGQUIT makes it end its backends and free its shared memory, which SIGKILL would not.
Launch postmaster_launch(const Workspace& workspace, const ServerConfig& config, const Path& data, int port) {
  Choices settings = config.server;
  settings["listen_addresses"] = "";
  settings["unix_socket_directories"] = workspace.sockets();
  settings["port"] = std::to_string(port);
  settings.emplace("restart_after_crash", "off");
  Launch launch = config.build->launch(workspace, "postgres", server_arguments(data, settings));
  launch.log = workspace.own(fmt::format("server-{}.log", port));
  launch.stop_signal = SIGQUIT;
  return launch;
}

std::vector<std::string> server_arguments(const Path& data, const Choices& settings) {
  std::vector<std::string> arguments{"-D", data};
  for (const auto& [name, value] : settings) arguments.insert(arguments.end(), {"-c", name + "=" + value});
  return arguments;
}

std::string cause_in_log(const std::string& log) {
  for (const std::string& line : split(log, '\n')) {
    for (const char* sign : {"TRAP:", "PANIC:", "FATAL:"}) {
      if (const std::size_t at = line.find(sign); at != std::string::npos) return line.substr(at);
    }
    const bool death = line.find("was terminated by") != std::string::npos;
    if (const std::size_t at = line.find("LOG:"); death && at != std::string::npos) return line.substr(at);
  }
  return "";
}

Server::Server(const Workspace& workspace, const ServerConfig& config, const Path& data, int port)
    : build_(*config.build),
      address_{workspace.sockets(), port, exemptions_for(build_.settings)},
      process_(postmaster_launch(workspace, config, data, port)) {
  const bool decided = wait_until([this] { return !process_.running() || address_.accepts_connections(); },
                                  kTimeToStart, 20ms);
  if (!decided || !process_.running()) {
    throw HostError(
        fmt::format("the server of '{}' did not start:{}", config.column, quote_output(process_.output())));
  }
  monitor_.emplace(address_, "contend");
  says_xlog_ = monitor_->query("SELECT FROM pg_proc WHERE proname = 'pg_current_wal_insert_lsn'").empty();
  const std::string wal_records_column =
      "SELECT FROM pg_attribute WHERE attrelid = to_regclass('pg_stat_wal') AND attname = 'wal_records'";
  has_wal_statistics_ = !monitor_->query(wal_records_column).empty();
}

void Server::connect_idle(int connections) {
  while (std::ssize(idle_) < connections) {
    throw_if_interrupted();
    idle_.emplace_back(address_, kIdleApplication);
  }
}

void Server::shut_down() {
  monitor_.reset();
  process_.send(SIGINT);
  if (process_.wait(kNoLimit) != 0) {
    throw HostError("a server did not shut down cleanly:" + quote_output(process_.output()));
  }
}

Activity Server::activity() {
  Activity activity;
  const std::string sql = fmt::format(
      "SELECT pid, {}, client_port IS NOT NULL, application_name FROM pg_stat_activity ORDER BY pid",
      kIsPgbench);
  for (const std::vector<std::string>& row : monitor_->query(sql)) {
    if (row[1] == "t") activity.backends.push_back(std::stoi(row[0]));
    if (row[2] == "t") activity.sessions.push_back(std::stoi(row[0]));
    if (row[3] == kIdleApplication) ++activity.idle;
  }
  return activity;
}

void Server::sample_waits(std::map<std::string, int>& counts) {
  const std::string sql = fmt::format(
      "SELECT coalesce(wait_event_type || ':' || wait_event, "
      "CASE WHEN state LIKE 'idle%' AND {} < 1000 THEN 'Client:ClientRead' ELSE 'CPU' END), count(*) "
      "FROM pg_stat_activity WHERE {} GROUP BY 1",
      build_.major, kIsPgbench);  // 9.6 has no wait event for reading from the client
  for (const std::vector<std::string>& row : monitor_->query(sql)) counts[row[0]] += std::stoi(row[1]);
}

double Server::wal_position() {
  return monitor_->number(says_xlog_ ? "SELECT pg_current_xlog_insert_location() - '0/0'"
                                     : "SELECT pg_current_wal_insert_lsn() - '0/0'");
}

// Only the workload's tables and indexes are counted. Every new backend reads the catalogs, which would
// distort a short slice.
Totals Server::totals() {
  Totals totals{.wal_bytes = wal_position()};
  if (build_.settings.contains("stats_temp_directory"))
    std::this_thread::sleep_until(statistics_read_ + kStatisticsMaxAge);
  const std::vector<std::string> row = monitor_->query(fmt::format(
      "SELECT current_setting('track_counts'), coalesce(sum(pg_stat_get_blocks_fetched(oid)), 0), "
      "coalesce(sum(pg_stat_get_blocks_hit(oid)), 0), {} FROM pg_class WHERE {}",
      has_wal_statistics_ ? "(SELECT wal_records FROM pg_stat_wal)" : "NULL", kIsWorkloadRelation))[0];
  statistics_read_ = std::chrono::steady_clock::now();
  if (row[0] != "on") return totals;
  totals.buffer_accesses = std::stod(row[1]);
  totals.buffer_misses = std::stod(row[1]) - std::stod(row[2]);
  if (!row[3].empty()) totals.wal_records = std::stod(row[3]);
  return totals;
}

double Server::table_pages() {
  return monitor_->number(
      fmt::format("SELECT coalesce(sum(relpages), 0) FROM pg_class WHERE {}", kIsWorkloadRelation));
}

double Server::setting(const std::string& name) {
  return monitor_->number(fmt::format("SELECT setting FROM pg_settings WHERE name = '{}'", name));
}

}  // namespace contend::postgres
