// A session with one of our own servers.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "postgres/workspace.hpp"

struct pg_conn;

namespace contend::postgres {

// The superuser and the database of every cluster.
constexpr const char* kRole = "contend";
constexpr const char* kDatabase = "postgres";

// The options that free a session from whatever limits the user sets for the workload. A server refuses a
// session that names a setting which it lacks, so only those among `settings` are named.
std::string exemptions_for(const std::set<std::string>& settings);

// Where one of our servers listens. Every connection names all parameters, so that no libpq default can
// lead to another server.
struct Address {
  Path sockets;
  int port;
  std::string exemptions;  // see exemptions_for()

  // The last arguments of pgbench or psql. The workload is subject to all of the server's settings. Loading
  // and resetting, like a Connection, are exempt from the timeouts and limits that would abort them.
  std::vector<std::string> workload_arguments() const;
  std::vector<std::string> exempt_arguments() const;

  bool accepts_connections() const;
};

class Connection {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  // These throw HostError with the server's message, and Interrupted.
  Connection(const Address& address, const char* application);
  Rows query(const std::string& sql, Duration limit = 60s);
  double number(const std::string& sql);

 private:
  [[noreturn]] void fail(const char* message) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> session_;
};

// Unsets the PG* environment variables, because libpq lets PGHOSTADDR, PGSERVICE and the like override or add
// to its parameters. Call this before any thread starts.
void forget_pg_environment();

}  // namespace contend::postgres
