// What pgbench runs: the engine's workloads as SQL, the user's scripts, or a weighted mix of both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "result/provenance.hpp"

namespace contend::postgres {

struct Script {
  enum class Kind { select_only, tpcb, simple_update, insert, partition_scan, user };

  std::string name;
  Kind kind;
  std::string builtin;  // pgbench's name for it, or else
  std::string text;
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

  // Whether a checkpoint makes it log images of pages. Inserts fill new pages, which need none.
  bool changes_old_pages() const;

  std::string name() const;

  // The statements that create what it needs beside pgbench's tables.
  std::vector<std::string> schema(int children) const;

  // The statements that undo a slice's growth.
  std::vector<std::string> tidying() const;

  // The user's texts, for the result.
  Choices facts() const;
};

// `mix` is NAME[@WEIGHT],... where a name may also be a file; `files` are FILE[@WEIGHT].
Workload parse_workload(const std::optional<std::string>& mix, const std::vector<std::string>& files);

}  // namespace contend::postgres
