// pgbench's command line for a workload, and the verdict on a run of it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/pg/connection.hpp"
#include "commands/pg/setup.hpp"
#include "commands/pg/transaction_log.hpp"

namespace contend::postgres {

class Pgbench {
 public:
  // Throws InputError for a script that pgbench cannot parse.
  Pgbench(const Workspace& workspace, ClientPrograms programs, const Workload& workload);

  // The run ends on SIGALRM, as if its time were up; `limit` is only a safety net.
  Launch launch(const Setup& setup, const Address& address, int clients, std::uint64_t seed,
                Duration limit) const;

  // Of the last run.
  TransactionLog read_log(Window window) const;

  void load_tables(const Setup& setup, const Address& address) const;

  // Runs the user's SQL through psql. Throws InputError, naming `option`, if it fails.
  void run_sql(const std::string& option, const SqlFile& sql, const Address& address) const;

 private:
  void check_scripts(const Workload& workload) const;

  const Workspace& workspace_;
  ClientPrograms programs_;
  std::vector<std::string> script_arguments_;
};

struct Verdict {
  std::string failure;  // empty if the run is sound
  std::optional<double> tps;
  double transactions = 0;
};

// Neither the status nor the text is enough: 9.6 exits with 0 after losing its server, and 15 with half its
// transactions failed.
Verdict judge_pgbench(const Outcome& outcome);

}  // namespace contend::postgres
