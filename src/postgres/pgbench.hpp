// Builds pgbench's command line for a workload, and decides whether a run succeeded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "postgres/connection.hpp"
#include "postgres/server_config.hpp"
#include "postgres/transaction_log.hpp"

namespace contend::postgres {

class Pgbench {
 public:
  // Throws InputError for a script that pgbench cannot parse.
  Pgbench(const Workspace& workspace, ClientPrograms programs, const Workload& workload);

  // The run ends on SIGALRM, as if its time were up; `limit` is only a safety net.
  Launch launch(const ServerConfig& config, const Address& address, int clients, std::uint64_t seed,
                Duration limit) const;

  // The same run's command line, without the place of its log and the server's address.
  std::vector<std::string> command(const ServerConfig& config, int clients, int threads, std::uint64_t seed,
                                   Duration limit) const;

  // The same scripts with other weights. One of 0 is never run.
  Pgbench with_weights(const std::vector<int>& weights) const;

  // Reads the transaction log of the last run.
  TransactionLog read_log(Window window) const;

  // A hash of the program, which decides what the loaded tables hold.
  std::string checksum() const;

  // Without `vacuum`, the tables are not analyzed either.
  void load_tables(const ServerConfig& config, const Address& address, bool vacuum = true) const;

  // The user's own file if psql can read it, or else a copy that is named for the option.
  Path file_for_psql(const std::string& option, const SqlFile& sql) const;

  // Runs the user's SQL through psql. Throws InputError, naming `option`, if it fails.
  void run_sql(const std::string& option, const SqlFile& sql, const Address& address) const;

 private:
  void check_scripts(const Workload& workload) const;

  const Workspace& workspace_;
  ClientPrograms programs_;
  std::vector<std::string> script_arguments_;
};

struct PgbenchSummary {
  std::string failure;  // empty if the run succeeded
  std::optional<double> tps;
  double transactions = 0;
};

// Returns the first error that pgbench has printed, or only the server's part of it, or an empty text.
std::string first_error_of_pgbench(const std::string& output);

// Checks both the exit status and the output. pgbench 9.6 exits with 0 after losing its server, and so does
// pgbench 15 when half of its transactions failed.
PgbenchSummary summarize_pgbench(const ProcessResult& result);

}  // namespace contend::postgres
