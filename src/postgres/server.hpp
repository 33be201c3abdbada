// A running server, with its idle connections and a session that monitors it.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "postgres/connection.hpp"
#include "postgres/server_config.hpp"
#include "postgres/workspace.hpp"

namespace contend::postgres {

// The arguments of `postgres` for the cluster in `data`. A value is one argument, so it needs no quoting.
std::vector<std::string> server_arguments(const Path& data, const Choices& settings);

Launch postmaster_launch(const Workspace& workspace, const ServerConfig& config, const Path& data, int port);

struct Activity {
  std::vector<pid_t> backends;  // those that serve pgbench
  std::vector<pid_t> sessions;  // all that serve a connection, in ascending order
  int idle = 0;
};

// Running totals. Those that this version or its settings do not keep are empty.
struct Totals {
  std::optional<double> buffer_accesses;
  std::optional<double> buffer_misses;
  std::optional<double> wal_records;
  double wal_bytes = 0;
};

class Server {
 public:
  // Returns when it accepts connections, or throws a HostError with the server's own message.
  Server(const Workspace& workspace, const ServerConfig& config, const Path& data, int port);

  const Address& address() const { return address_; }
  Process& process() { return process_; }

  Connection& monitor() { return *monitor_; }
  void connect_idle(int connections);

  // Shuts down with a checkpoint, so that the files can be copied. The destructor stops it without one.
  void shut_down();

  Activity activity();

  // Adds one sample: what each backend of pgbench is waiting for, or "CPU".
  void sample_waits(std::map<std::string, int>& counts);

  // The totals are exact only for sessions that have ended, because that is when they report.
  Totals totals();
  double wal_position();
  double table_pages();

  // The current value of a setting, in the setting's own unit.
  double setting(const std::string& name);

 private:
  const Build& build_;
  Address address_;
  std::vector<Connection> idle_;
  std::optional<Connection> monitor_;
  Process process_;
  bool says_xlog_ = false;  // Before PostgreSQL 10, the WAL functions have "xlog" in their names.
  bool has_wal_statistics_ = false;
  std::chrono::steady_clock::time_point statistics_read_;
};

// The first line of a server's log that says why it crashed or dropped a session; empty if none does.
std::string cause_in_log(const std::string& log);

}  // namespace contend::postgres
