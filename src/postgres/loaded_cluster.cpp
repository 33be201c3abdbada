#include "postgres/loaded_cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "postgres/cluster_files.hpp"
#include "postgres/data_format.hpp"
#include "postgres/empty_cluster.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

constexpr double kEmptyClusterBytes = 64 << 20;
constexpr int kLoadingPort = 5000;
constexpr Duration kTimeToEndAfterCrash = 1s;

// Loading goes without these, so that it gives the same cluster whichever column comes first.
constexpr std::array kSettingsForRunsOnly{"shared_buffers", "max_connections", "checkpoint_timeout",
                                          "synchronous_commit"};

// psql's commands that read nothing outside, and what follows a backslash in COPY's data.
constexpr std::array<std::string_view, 17> kSelfContainedCommands{
    "\\set",   "\\unset", "\\gset",     "\\gexec",      "\\echo", "\\timing", "\\if", "\\elif", "\\else",
    "\\endif", "\\pset",  "\\restrict", "\\unrestrict", "\\x",    "\\n",      "\\t",  "\\"};

// Words that start with one of these reach outside the cluster, or read the clock.
constexpr std::array<std::string_view, 15> kOutsideWords{
    "pg_read_",     "pg_ls_",       "pg_stat_file", "lo_import", "dblink",
    "file_fdw",     "postgres_fdw", "subscription", "plperlu",   "plpython",
    "current_date", "current_time", "localtime",    "timeofday", "uuidv7"};
constexpr std::array<std::string_view, 13> kOutsideWholeWords{"`",
                                                              "\\!",
                                                              "tablespace",
                                                              "now",
                                                              "today",
                                                              "yesterday",
                                                              "tomorrow",
                                                              "clock_timestamp",
                                                              "statement_timestamp",
                                                              "transaction_timestamp",
                                                              "lo_export",
                                                              "load",
                                                              "wrapper"};

// The next word, command of psql or other character, in lower case.
std::string next_sql_token(const std::string& sql, std::size_t& at) {
  const auto is_letter = [&](std::size_t i) {
    return std::isalnum(static_cast<unsigned char>(sql[i])) != 0 || sql[i] == '_';
  };
  const std::size_t start = at = std::min(sql.find_first_not_of(" \t\n", at), sql.size());
  if (at == sql.size()) return "";
  const bool is_word = is_letter(at) || sql[at] == '\\';
  ++at;
  if (sql.compare(start, 2, "\\!") == 0) ++at;
  while (is_word && sql[at - 1] != '!' && is_letter(at)) ++at;
  return to_lower(std::string_view(sql).substr(start, at - start));
}

ServerConfig config_for_loading(ServerConfig config, const Workload& workload) {
  // The user's SQL may read any setting, and analyzing many children needs the room for their locks.
  if (!workload.setup && !workload.has(Script::Kind::partition_scan)) {
    for (const char* name : kSettingsForRunsOnly) config.server.erase(name);
  }
  // Keep little WAL, so that the cluster is quick to copy.
  config.server["max_wal_size"] = "256MB";
  config.server["min_wal_size"] = "32MB";
  config.server["fsync"] = "off";
  config.server["autovacuum"] = "off";
  return config;
}

std::string key_of_data(const Testbed& testbed, const ServerConfig& config) {
  const Workload& workload = testbed.workload;
  std::vector<std::string> parts = workload.schema(config.children);
  parts.push_back(workload.needs_pgbench_tables() ? std::to_string(config.scale) : "");
  if (workload.updates_accounts()) parts.push_back(update_of_each_page(0));
  if (workload.setup) {
    // What the user's SQL stores may depend on any code and any setting, such as default_toast_compression.
    parts.insert(parts.end(), {workload.setup->text, config.build->key, config.initdb_choices(),
                               testbed.pgbench.checksum()});
    std::ranges::move(server_arguments("", config.server), std::back_inserter(parts));
  } else {
    // The sample is not analyzed, so it does not show this setting.
    const auto target = config.server.find("default_statistics_target");
    parts.insert(parts.end(),
                 {data_format(testbed, config), target == config.server.end() ? "" : target->second});
  }
  return key_of(parts);
}

void load_data(const Testbed& testbed, const ServerConfig& config, Server& server) {
  const Workload& workload = testbed.workload;
  if (workload.needs_pgbench_tables()) {
    fmt::print(stderr, "{}: loading scale {}\n", config.build->name, config.scale);
    testbed.pgbench.load_tables(config, server.address());
  }
  for (const std::string& statement : workload.schema(config.children))
    server.monitor().query(statement, kNoLimit);
  if (workload.setup) {
    fmt::print(stderr, "{}: running --setup\n", config.build->name);
    testbed.pgbench.run_sql("--setup", *workload.setup, server.address());
  }
  // Frozen rows leave no hint bits for the first slices to set.
  server.monitor().query("VACUUM (FREEZE, ANALYZE)", kNoLimit);
  if (workload.updates_accounts()) server.monitor().query(update_of_each_page(0), kNoLimit);
}

void load_cluster(const Testbed& testbed, const ServerConfig& config, const Path& destination) {
  const Path folder = testbed.workspace.of_server("loading");
  copy_for_server(testbed.workspace, empty_cluster(testbed, config), folder);
  Server server(testbed.workspace, config, folder, kLoadingPort);
  const std::size_t log_of_start = server.process().output_size();
  try {
    load_data(testbed, config, server);
  } catch (const Error& error) {
    // A client sees only that its connection is gone. The postmaster ends after a crash, and its log says
    // why.
    if (error.status() == ExitStatus::interrupted || !server.process().wait(kTimeToEndAfterCrash)) throw;
    throw HostError(fmt::format("the server of '{}' has crashed while its data was loaded: {}", config.column,
                                cause_in_log(server.process().output(log_of_start))));
  }
  server.shut_down();
  take_from_server(testbed.workspace, folder, destination);
}

// Empty if the cache can keep the cluster.
std::string reason_not_to_keep(const Testbed& testbed, const ServerConfig& config) {
  const Workload& workload = testbed.workload;
  if (const std::string word = workload.setup ? outside_dependence(workload.setup->text) : ""; !word.empty())
    return fmt::format("--setup has `{}`, so its result may change", abbreviate(word));
  const double bytes = estimated_cluster_bytes(config, workload);
  if (bytes > static_cast<double>(testbed.cache.limit())) return "it is larger than CONTEND_CACHE_LIMIT";
  return 2 * bytes > static_cast<double>(std::filesystem::space(testbed.cache.root()).available)
             ? "the cache's disk is nearly full"
             : "";
}

}  // namespace

double estimated_cluster_bytes(const ServerConfig& config, const Workload& workload) {
  return config.table_bytes(workload) + kEmptyClusterBytes;
}

std::string outside_dependence(const std::string& sql) {
  std::size_t at = 0;
  bool in_copy = false;
  for (std::string token, previous; !(token = next_sql_token(sql, at)).empty(); previous = token) {
    if (std::ranges::count(kOutsideWholeWords, token) > 0) return token;
    if (std::ranges::any_of(kOutsideWords, [&](std::string_view start) { return token.starts_with(start); }))
      return token;
    if (token.starts_with('\\') && std::ranges::count(kSelfContainedCommands, token) == 0) return token;
    if (in_copy && previous == "from" && token != "stdin") return "COPY FROM";
    if (previous == "language" && token == "c") return "LANGUAGE C";
    in_copy = token == "copy" || (in_copy && token != ";");
  }
  return "";
}

Path loaded_cluster(const Testbed& testbed, const ServerConfig& config) {
  const ServerConfig loading = config_for_loading(config, testbed.workload);
  const std::string key = key_of_data(testbed, loading);
  Path unkept = testbed.workspace.own("loaded-" + key);
  if (std::filesystem::exists(unkept)) return unkept;
  const std::string reason = testbed.cache.has("data", key) ? "" : reason_not_to_keep(testbed, loading);
  if (!reason.empty()) {
    fmt::print(stderr, "note: the data of {} is not cached, because {}\n", config.build->name, reason);
    load_cluster(testbed, loading, unkept);
    return unkept;
  }
  return testbed.cache.get("data", key, [&](const Path& entry) {
    load_cluster(testbed, loading, entry / "data");
    // It was loaded without fsync, and must not lose pages if the host crashes.
    run_or_throw(testbed.workspace.as_self({"sync", "-f", entry}), "keeping a cluster");
  }) / "data";
}

}  // namespace contend::postgres
