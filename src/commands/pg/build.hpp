// An installation of PostgreSQL: finding it and describing it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/pg/workspace.hpp"
#include "result/provenance.hpp"

namespace contend::postgres {

struct Build {
  std::string name;
  Path bin;
  std::string version;  // as `postgres --version` prints it
  int major = 0;        // 906 for 9.6, 1500 for 15
  ServerBuild facts;    // for the result: version, flags, and a checksum of the server's binary

  // Where the servers' account runs it from: `bin`, or a copy.
  Path runnable_bin;
  Path libraries;

  Launch launch(const Workspace& workspace, const std::string& program,
                std::vector<std::string> arguments) const;
};

// `arguments` are those of --build: NAME=DIR or DIR. Without any, the installed PostgreSQL.
std::vector<Build> find_builds(const std::vector<std::string>& arguments, const Workspace& workspace);

// Empty if the installation has no pg_config.
std::optional<std::string> ask_pg_config(const Path& bin, const char* option, const Workspace& workspace);

struct ClientPrograms {
  Path pgbench;
  Path psql;
  std::string version;
};

// Those in `folder`, or else the newest among the builds: one pgbench drives every server.
ClientPrograms choose_client(const std::optional<std::string>& folder, const std::vector<Build>& builds,
                             const Workspace& workspace);

// From a line such as "postgres (PostgreSQL) 18beta1"; 0 if it is none.
int major_version(std::string_view version);

}  // namespace contend::postgres
