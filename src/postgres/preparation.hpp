// What a sweep of PostgreSQL needs before its first server starts, on any machine.
#pragma once

#include <optional>
#include <vector>

#include "postgres/column_server.hpp"
#include "postgres/request.hpp"
#include "postgres/sources/source_columns.hpp"
#include "postgres/sources/toolchain.hpp"
#include "support/cache.hpp"

namespace contend::postgres {

class Preparation {
 public:
  // Reads the user's SQL, and opens the workspace and the cache. From here on, interrupts are deferred.
  // `by_default` is the workload if the request names none.
  explicit Preparation(Request request, const std::vector<Script>& by_default = {});

  // Reads the sources and applies the patches, but compiles nothing. A request without --source gets the
  // distribution's source if it has --patch or --define, or with `needs_source`.
  std::vector<Column> draft_columns(bool needs_source = false);

  // Compiles the columns from source, once the settings and --out are known to be sound. Records everything
  // but the host in the plan's provenance, and returns what the runs share.
  Testbed complete(Plan& plan, const Execution& execution, const Toolchain& toolchain = {});

  // Lets the servers' account run every build. It must come before the first cluster or server.
  void make_builds_runnable();

  // What a build's source changes in another's, as a diff without context.
  std::string diff(const Build& from, const Build& to) const;

  const Workload workload;
  const Workspace workspace;
  Cache cache;

  // These are set by complete().
  std::vector<Build> builds;
  ClientPrograms client;
  std::vector<ServerConfig> configs;  // one for each column

 private:
  void record_in_plan(Plan& plan) const;

  const Request request_;
  std::optional<SourceStore> store_;
  std::vector<SourceColumn> sources_;
  std::optional<Pgbench> pgbench_;
};

}  // namespace contend::postgres
