#include "postgres/connection.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "support/errors.hpp"
#include "support/key_value.hpp"

namespace contend::postgres {
namespace {

// The password is never asked for, and only keeps libpq from reading ~/.pgpass.
template <class Function>
auto with_parameters(Function function, const Address& address, const char* application) {
  const std::string port = std::to_string(address.port);
  const std::array<const char*, 9> keys{"host",     "port",    "user",           "dbname", "application_name",
                                        "password", "options", "connect_timeout"};
  const std::array<const char*, 9> values{
      address.sockets.c_str(),    port.c_str(), kRole, kDatabase, application, "none",
      address.exemptions.c_str(), "60"};
  return function(keys.data(), values.data(), 0);
}

Connection::Rows rows_of(const PGresult* result) {
  Connection::Rows rows(static_cast<std::size_t>(PQntuples(result)));
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int field = 0; field < PQnfields(result); ++field) {
      rows[static_cast<std::size_t>(row)].emplace_back(PQgetvalue(result, row, field));
    }
  }
  return rows;
}

}  // namespace

std::string exemptions_for(const std::set<std::string>& settings) {
  std::string options = "-c default_transaction_read_only=off -c temp_file_limit=-1";
  for (const char* timeout : {"statement_timeout", "lock_timeout", "transaction_timeout",
                              "idle_session_timeout", "idle_in_transaction_session_timeout"}) {
    if (settings.contains(timeout)) options += fmt::format(" -c {}=0", timeout);
  }
  return options;
}

std::vector<std::string> Address::workload_arguments() const {
  return {"-h", sockets, "-p", std::to_string(port), "-U", kRole, kDatabase};
}

std::vector<std::string> Address::exempt_arguments() const {
  std::vector<std::string> words = workload_arguments();
  words.back() = fmt::format("dbname={} options='{}'", kDatabase, exemptions);
  return words;
}

bool Address::accepts_connections() const {
  return with_parameters(PQpingParams, *this, "contend") == PQPING_OK;
}

Connection::Connection(const Address& address, const char* application)
    : session_(with_parameters(PQconnectdbParams, address, application), PQfinish) {
  if (PQstatus(session_.get()) != CONNECTION_OK) fail(PQerrorMessage(session_.get()));
  PQsetNoticeProcessor(
      session_.get(), [](void*, const char*) {}, nullptr);
}

void Connection::fail(const char* message) const { throw HostError(split(message, '\n').front()); }

// Waits outside libpq, so that Ctrl-C works and a deadlocked server leads to a timeout.
Connection::Rows Connection::query(const std::string& sql, Duration limit) {
  PGconn* session = session_.get();
  if (PQsendQuery(session, sql.c_str()) == 0) fail(PQerrorMessage(session));
  const auto answered = [&] {
    if (PQisBusy(session) == 0) return true;
    pollfd socket{PQsocket(session), POLLIN, 0};
    poll(&socket, 1, 50);
    if (PQconsumeInput(session) == 0) fail(PQerrorMessage(session));
    return PQisBusy(session) == 0;
  };
  Rows rows;
  std::string error;
  for (;;) {
    if (!wait_until(answered, limit, 0s)) {
      throw HostError(
          fmt::format("the server did not answer in {}s: {}", to_seconds(limit), abbreviate(sql)));
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(session), PQclear);
    if (!result) break;
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) error = PQresultErrorMessage(result.get());
    rows = rows_of(result.get());
  }
  if (!error.empty()) fail(error.c_str());
  return rows;
}

double Connection::number(const std::string& sql) {
  return std::strtod(query(sql).at(0).at(0).c_str(), nullptr);
}

void forget_pg_environment() {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("PG")) names.push_back(split_key_value(*variable).key);
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

}  // namespace contend::postgres
