// Watches pgbench run one script, round trip by round trip.
//
// pgbench connects to a relay, which passes its requests on to the server. So the statements are those that
// pgbench really sends, with its protocol, its variables and its branches, and they meet the session's own
// cached plans. The first transactions are only timed. In the later ones, the relay follows each statement
// with a query of its own in the same session, which reads the locks that are held and the transaction's
// statistics. A statement outside a transaction block is wrapped in one, or both would be gone by then.
#pragma once

#include <map>
#include <set>

#include "postgres/column_server.hpp"

namespace contend::postgres {

using Oid = std::uint32_t;

// What a statement did to one relation.
struct RelationCounts {
  double accesses = 0;  // to buffers
  double scans = 0;
  double inserted = 0;
  double updated = 0;       // or deleted
  double kept_entries = 0;  // the rows of `updated` that got no new index entries

  void add(const RelationCounts& other, double factor = 1);
};

struct SampledStatement {
  enum class Command { begin, commit, savepoint, release, other };

  std::string sql;
  std::vector<std::string> parameters;
  Command command = Command::other;
  bool rolls_back = false;
  double rows_selected = 0;
  double cpu_seconds = 0;    // of the backend
  double pause_seconds = 0;  // of the client, before it sent the statement

  // Only in an inspected transaction.
  std::set<std::pair<Oid, std::string>> locks;  // with their modes: all that are held afterwards
  std::set<std::pair<Oid, std::string>> new_locks;
  std::map<Oid, RelationCounts> counts;
  double wal_bytes = 0;
};

using SampledTransaction = std::vector<SampledStatement>;

struct Samples {
  std::vector<SampledTransaction> timed;
  std::vector<SampledTransaction> inspected;  // at least one
  bool sleeps = false;                        // whether the script has a \sleep
};

// Throws InputError if the script fails, or does what cannot be watched.
Samples sample_script(const Script& script, const Testbed& testbed, const ClientPrograms& programs,
                      const ServerConfig& config, Server& server);

}  // namespace contend::postgres
