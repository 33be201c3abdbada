// How one job starts a server and its clients as guests, for the simulator or for the checker.
#pragma once

#include "postgres/column_server.hpp"
#include "postgres/simulated/episode.hpp"

namespace contend::postgres {

// What is the same for all servers of one column.
struct VirtualColumn {
  ServerConfig config;
  EpisodeSettings machine;
  double pool_pages = 0;
  Path cluster{};
  std::string server_preload{};
};

// What is the same for all columns.
struct VirtualTestbed {
  const Testbed& testbed;
  const ClientPrograms& client;
  const Pgbench& pgbench;  // with the marked scripts
  std::vector<Branch> branches;
  std::string client_preload;
  Path reset_file;  // empty without --reset
};

class GuestPrograms {
 public:
  // `job` tells apart the servers that exist at one time.
  GuestPrograms(const VirtualTestbed& shared, const VirtualColumn& column, int job);

  // These are for the Kernel. The clock starts at a fixed date, unless the user's rows may hold the time at
  // which they were loaded.
  std::uint64_t room_for_mappings() const;
  Duration epoch() const;

  // Gives the job a fresh copy of the column's data.
  void restore_data() const;

  // This also removes what a killed server has left in its way.
  Launch postmaster(const Choices& settings) const;
  bool server_is_ready() const;

  // `words` lack the server's address. A helper is exempt from the workload's limits.
  Launch workload(std::vector<std::string> words) const;
  Launch helper(std::vector<std::string> words) const;
  Launch psql(const Path& file) const;

  Path write_sql(const char* name, const std::string& sql) const;

 private:
  Launch as_guest(Launch launch, const std::string& preload) const;

  const VirtualTestbed& shared_;
  const VirtualColumn& column_;
  const Workspace& workspace_;
  const int job_;
  const Path data_;
  const Address address_;
};

}  // namespace contend::postgres
