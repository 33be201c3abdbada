// What pgbench runs: the engine's workloads as SQL, the user's scripts, or a weighted mix of both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "result/provenance.hpp"

namespace contend::postgres {

inline constexpr int kAccountsPerScale = 100000;
inline constexpr int kAccountsPerHeapPage = 61;

struct Script {
  enum class Kind { select_only, tpcb, simple_update, insert, partition_scan, self_checking, user };

  std::string name;
  Kind kind;
  std::string builtin;  // pgbench's name for a built-in script
  std::string text;     // the SQL of any other script
  int weight = 1;
};

struct SqlFile {
  std::string path;  // as the user gave it
  std::string text;
};

struct Workload {
  std::vector<Script> scripts;
  std::optional<SqlFile> setup;  // the user's SQL, run once after loading
  std::optional<SqlFile> reset;  // the user's SQL, run before every slice

  bool has(Script::Kind kind) const;
  bool needs_pgbench_tables() const;
  bool writes() const;
  bool updates_accounts() const;

  // Whether it logs full-page images after a checkpoint. Inserts fill new pages, which need none.
  bool changes_old_pages() const;

  std::string name() const;

  // The statements that create the tables it needs, apart from pgbench's own.
  std::vector<std::string> schema(int children) const;

  // The statements that undo the growth of the tables during a slice.
  std::vector<std::string> cleanup_statements() const;

  // For the result: the SQL of the scripts, and only the name and hash of --setup and --reset. Those may hold
  // private data, and a result is meant to be posted.
  Choices facts() const;
};

// Updates one account on each page, another one for each `round`. That logs the page's image, and leaves the
// room that lets later updates stay on the page.
std::string update_of_each_page(int round);

// Throws the InputError for an error that the user's script has met on the named servers.
[[noreturn]] void reject_script(const std::string& servers, const std::string& error);

// `mix` is NAME[@WEIGHT],... where a name may also be a file; `files` are FILE[@WEIGHT].
Workload parse_workload(const std::optional<std::string>& mix, const std::vector<std::string>& files);

}  // namespace contend::postgres
