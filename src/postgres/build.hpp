// Finds and describes installations of PostgreSQL.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "postgres/workspace.hpp"
#include "result/provenance.hpp"

namespace contend::postgres {

struct Build {
  std::string name;
  std::string family;  // the name without the values of --define
  std::string key;     // changes whenever the installation does, for the cache
  Path bin;
  Path headers;         // the server's headers, if contend built it
  std::string version;  // as `postgres --version` prints it
  int major = 0;        // 906 for 9.6, 1500 for 15
  ServerBuild facts;    // for the result: version, flags, and a checksum of the server's binary

  // The names of the server's settings. A build from a development branch may lack some that its version has.
  std::set<std::string> settings;

  // The folder that the servers' account runs it from, which is `bin` or a copy of it.
  Path runnable_bin;
  Path libraries;

  bool is_from_source() const { return !facts.revision.empty(); }

  Launch launch(const Workspace& workspace, const std::string& program,
                std::vector<std::string> arguments) const;
};

// `arguments` are the values of --build, each NAME=DIR or DIR. With none, it finds the installed PostgreSQL.
std::vector<Build> find_builds(const std::vector<std::string>& arguments, const Workspace& workspace);

// Fills in the version, flags and settings from the programs in `build.bin`.
void ask_about_build(Build& build, const Workspace& workspace);

// Such as "pg15".
std::string default_build_name(int major);

// Throws InputError, naming `option`, if a column cannot have this name.
void check_build_name(std::string_view option, const std::string& name);

// Empty if the installation has no pg_config.
std::optional<std::string> ask_pg_config(const Path& bin, const char* option, const Workspace& workspace);

// Whether the program's --help mentions the option.
bool has_option(const Path& program, std::string_view option, const Workspace& workspace);

struct ClientPrograms {
  Path pgbench;
  Path psql;
  std::string version;
  bool takes_seed = false;        // pgbench has --random-seed
  bool takes_log_prefix = false;  // and --log-prefix
};

// The programs in `folder`, or else those of the newest build. The same pgbench drives every server.
ClientPrograms choose_client(const std::optional<std::string>& folder, const std::vector<Build>& builds,
                             const Workspace& workspace);

// Parses a line such as "postgres (PostgreSQL) 18beta1". Returns 0 for any other text.
int major_version(std::string_view version);

}  // namespace contend::postgres
