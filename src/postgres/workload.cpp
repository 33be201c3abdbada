#include "postgres/workload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

using Kind = Script::Kind;

constexpr std::size_t kMaxScripts = 128;  // pgbench's limit

std::vector<Script> named_scripts() {
  const auto insert = [](int rows) {
    return Script{fmt::format("insert-{}", rows), Kind::insert, "",
                  fmt::format("INSERT INTO contend_inserts SELECT generate_series(1, {});\n", rows)};
  };
  return {{"select-only", Kind::select_only, "select-only"},
          {"tpcb", Kind::tpcb, "tpcb-like"},
          {"simple-update", Kind::simple_update, "simple-update"},
          insert(10),
          insert(1000),
          {"partition-scan", Kind::partition_scan, "", "SELECT count(*) FROM contend_parent;\n"}};
}

bool is_file(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error);
}

Script parse_script(const std::string& item, bool only_file) {
  const std::size_t at = is_file(item) ? std::string::npos : item.rfind('@');
  std::string name = item.substr(0, at);
  const std::vector<Script> named = named_scripts();
  if (!only_file && name == "tpcb-like") name = "tpcb";
  const bool known = std::ranges::count(named, name, &Script::name) > 0;
  const bool file = only_file || (!known && (is_file(name) || name.find_first_of("./") != std::string::npos));
  Script script =
      file ? Script{name, Kind::user, "", read_user_text(name)} : find_named("workload", name, named);
  if (at != std::string::npos) {
    script.weight =
        static_cast<int>(parse_integer("the weight of " + abbreviate(name), item.substr(at + 1), 1, 1000000));
  }
  return script;
}

}  // namespace

void reject_script(const std::string& servers, const std::string& error) {
  throw InputError(
      fmt::format("the workload fails on {}: {}\nCheck the script; if it needs tables of its own, create "
                  "them with --setup FILE.",
                  servers, error));
}

Workload parse_workload(const std::optional<std::string>& mix, const std::vector<std::string>& files) {
  Workload workload;
  if (mix || files.empty()) {
    const std::string text = mix.value_or("select-only");
    for (const std::string& item : is_file(text) ? std::vector{text} : split(text, ',')) {
      workload.scripts.push_back(parse_script(item, false));
    }
  }
  for (const std::string& file : files) workload.scripts.push_back(parse_script(file, true));
  if (workload.scripts.size() > kMaxScripts) {
    throw InputError(fmt::format("pgbench mixes at most {} scripts", kMaxScripts));
  }
  return workload;
}

std::string update_of_each_page(int round) {
  return fmt::format("UPDATE pgbench_accounts SET abalance = abalance WHERE aid % {} = {}",
                     kAccountsPerHeapPage, round % kAccountsPerHeapPage);
}

bool Workload::has(Kind kind) const { return std::ranges::count(scripts, kind, &Script::kind) > 0; }

bool Workload::needs_pgbench_tables() const { return has(Kind::select_only) || changes_old_pages(); }

bool Workload::writes() const { return has(Kind::insert) || changes_old_pages(); }

bool Workload::updates_accounts() const { return has(Kind::tpcb) || has(Kind::simple_update); }

bool Workload::changes_old_pages() const { return updates_accounts() || has(Kind::user); }

std::string Workload::name() const {
  std::vector<std::string> parts;
  for (const Script& script : scripts) {
    parts.push_back(scripts.size() == 1 ? script.name : fmt::format("{}@{}", script.name, script.weight));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

std::vector<std::string> Workload::schema(int children) const {
  std::vector<std::string> statements;
  if (has(Kind::insert)) statements.emplace_back("CREATE TABLE contend_inserts (n integer)");
  if (has(Kind::partition_scan)) {
    // Inheritance is used because 9.6 has no declarative partitioning. Each child is created in its own
    // transaction, because a single one would overflow the lock table.
    statements.emplace_back("CREATE TABLE contend_parent (n integer)");
    for (int child = 1; child <= children; ++child) {
      statements.push_back(fmt::format("CREATE TABLE contend_child_{} () INHERITS (contend_parent)", child));
    }
  }
  return statements;
}

std::vector<std::string> Workload::cleanup_statements() const {
  std::vector<std::string> statements;
  if (has(Kind::insert)) statements.emplace_back("TRUNCATE contend_inserts");
  if (updates_accounts()) statements.emplace_back("TRUNCATE pgbench_history");
  if (has(Kind::tpcb)) {
    statements.insert(statements.end(), {"VACUUM pgbench_branches", "VACUUM pgbench_tellers"});
  }
  return statements;
}

Choices Workload::facts() const {
  Choices texts;
  for (const Script& script : scripts) {
    if (script.builtin.empty()) texts[script.name] = script.text;
  }
  for (const auto& [option, file] : {std::pair{"--setup", &setup}, {"--reset", &reset}}) {
    if (!*file) continue;
    const std::string name = source_name(std::filesystem::path((*file)->path).filename());
    texts[option] = fmt::format("{}, SHA-256 {}", name, sha256((*file)->text));
  }
  return texts;
}

}  // namespace contend::postgres
