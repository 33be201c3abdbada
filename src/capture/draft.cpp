#include "capture/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "support/errors.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

using Command = SampledStatement::Command;

constexpr std::array kCommands{"begin", "commit", "savepoint", "release"};

// pgbench takes less than this between two statements, unless it sleeps.
constexpr double kMinSleepSeconds = 200e-6;

constexpr std::array kAssumptions{
    "Keys are uniform, because the server does not show their distribution. Where yours are skewed, add "
    "\"keys\": \"zipfian\" and a \"skew\" to the steps.",
    "A statement uses the same key as an earlier one on its table only if its last varying value was also a "
    "value of that one.",
    "The tables keep the sizes that they had on this server. Change \"rows\", \"pages\" and \"index_pages\" "
    "together for larger ones.",
    "CPU times are those of the capturing host with one client. The setting `work` scales them; at 26us they "
    "are as written.",
    "The plans stay as they were with one client, without parallel workers.",
    "Locks on the catalogs and advisory locks are left out.",
    "The WAL has no page images. The engine adds its own if checkpoint_timeout is set."};

// A statement's text with its literals removed, and the values of those literals and of its parameters.
struct SplitText {
  std::string form;
  std::vector<std::string> values;
};

SplitText split_text(const SampledStatement& statement) {
  const std::string& sql = statement.sql;
  SplitText split;
  for (std::size_t at = 0; at < sql.size();) {
    std::size_t end = at;
    if (sql[at] == '\'') end = std::min(sql.find('\'', at + 1), sql.size() - 1) + 1;
    if (std::isdigit(static_cast<unsigned char>(sql[at])) != 0)
      end = std::min(sql.find_first_not_of("0123456789", at), sql.size());
    if (end > at) {
      split.values.push_back(sql.substr(at, end - at));
      at = end;
    } else if (const char letter = sql[at++]; letter != '-') {
      split.form += letter;
    }
  }
  split.values.insert(split.values.end(), statement.parameters.begin(), statement.parameters.end());
  return split;
}

// True if `later` always uses a key that `earlier` used in the same transaction. The key is taken to be the
// last value that varies between executions, which is usually the one in the WHERE clause.
bool repeats_key(const Executions& earlier, const Executions& later) {
  std::vector<std::vector<std::string>> values;
  for (const SampledStatement* statement : later) values.push_back(split_text(*statement).values);
  for (std::size_t place = values.front().size(); place-- > 0;) {
    const auto differs = [&](const auto& own) {
      return own.size() <= place || own[place] != values.front()[place];
    };
    if (std::ranges::none_of(values, differs)) continue;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].size() <= place ||
          std::ranges::count(split_text(*earlier[i]).values, values[i][place]) == 0)
        return false;
    }
    return true;
  }
  return false;
}

double median(const Executions& executions, double SampledStatement::*member) {
  std::vector<double> values;
  for (const SampledStatement* statement : executions) values.push_back(statement->*member);
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::string time_text(double seconds) { return fmt::format("{:.1f}us", seconds * 1e6); }

std::string on_one_line(const std::string& sql) {
  std::string line;
  for (const char letter : trim(sql)) {
    const bool is_space = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : letter;
  }
  return abbreviate(line);
}

// An object without lists or objects inside it takes one line, so that the file is easy to read and to edit.
std::string laid_out(const Json& value, const std::string& indent) {
  if (!value.is_structured() || value.empty()) return json_line(value);
  const bool is_flat =
      value.is_object() && std::ranges::none_of(value, [](const Json& part) { return part.is_structured(); });
  std::vector<std::string> parts;
  for (const auto& item : value.items())
    parts.push_back((value.is_object() ? json_line(item.key()) + ": " : "") +
                    laid_out(item.value(), indent + "  "));
  if (is_flat) return fmt::format("{{{}}}", fmt::join(parts, ", "));
  return fmt::format("{0}\n{1}  {2}\n{1}{3}", value.is_object() ? '{' : '[', indent,
                     fmt::join(parts, ",\n  " + indent), value.is_object() ? '}' : ']');
}

Json table_json(const TableDescription& table) {
  Json json{{"name", table.name}, {"rows", table.rows}};
  if (table.pages) json["pages"] = *table.pages;
  json["indexes"] = table.indexes;
  if (table.index_pages) json["index_pages"] = *table.index_pages;
  if (table.partitions > 0) json["partitions"] = table.partitions;
  if (table.is_updated) json["full"] = table.full;
  return json;
}

}  // namespace

WorkloadDraft::WorkloadDraft(const std::vector<Script>& scripts, const std::vector<Samples>& samples,
                             const std::map<Oid, Relation>& relations)
    : scripts_(scripts), samples_(samples), tables_(relations, samples) {
  std::vector<Branch*> all;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (branches_.emplace_back(branches_of(samples[i])).empty())
      throw InputError(
          fmt::format("cannot capture {}: it sent no statement to the server", abbreviate(scripts[i].name)));
    for (Branch& branch : branches_.back()) all.push_back(&branch);
  }
  for (const Branch* branch : all) {
    for (const Executions& statement : branch->inspected) {
      for (const std::size_t table : updated_tables(statement, tables_))
        tables_.descriptions[table].is_updated = true;
    }
  }
  // The first pass finds the tables whose updates never prune a page. The second treats those as not full.
  for (Branch* branch : all) describe(*branch);
  for (const std::size_t table : observations_.unpruned_tables) tables_.descriptions[table].full = false;
  for (Branch* branch : all) describe(*branch);
}

std::vector<WorkloadDraft::Branch> WorkloadDraft::branches_of(const Samples& samples) {
  std::map<std::string, Branch> by_form;
  const auto sort_into = [&](const std::vector<SampledTransaction>& transactions,
                             std::vector<Executions> Branch::*member) {
    for (const SampledTransaction& transaction : transactions) {
      std::string form;
      for (const SampledStatement& statement : transaction) form += split_text(statement).form + '\0';
      std::vector<Executions>& statements = by_form[form].*member;
      statements.resize(transaction.size());
      for (std::size_t i = 0; i < transaction.size(); ++i) statements[i].push_back(&transaction[i]);
    }
  };
  sort_into(samples.inspected, &Branch::inspected);
  sort_into(samples.timed, &Branch::timed);
  std::vector<Branch> branches;
  for (auto& [form, branch] : by_form) {
    if (branch.inspected.empty()) continue;
    const std::size_t seen =
        branch.inspected.front().size() + (branch.timed.empty() ? 0 : branch.timed.front().size());
    branch.share =
        static_cast<double>(seen) / static_cast<double>(samples.inspected.size() + samples.timed.size());
    if (branch.timed.empty()) branch.timed = branch.inspected;
    branches.push_back(std::move(branch));
  }
  return branches;
}

void WorkloadDraft::describe(Branch& branch) {
  branch.steps.clear();
  std::map<std::size_t, const Executions*> last_users;  // by table
  for (const Executions& statement : branch.inspected) {
    std::set<std::size_t> same_keys;
    for (const auto& [table, earlier] : last_users) {
      if (repeats_key(*earlier, statement)) same_keys.insert(table);
    }
    const Json& steps =
        branch.steps.emplace_back(describe_steps(statement, tables_, same_keys, observations_));
    for (std::size_t table = 0; table < tables_.descriptions.size(); ++table) {
      const auto uses_it = [&](const Json& step) { return step.front() == tables_.descriptions[table].name; };
      if (std::ranges::any_of(steps, uses_it)) last_users[table] = &statement;
    }
    if (statement.front()->rolls_back)
      observations_.assumptions.insert("A rollback is taken for a commit or a release.");
  }
}

Json WorkloadDraft::transactions(std::size_t script, LocalWork work, bool with_sleeps) const {
  double sampled_seconds = 0;
  double round_trips = 0;
  for (const Branch& branch : branches_[script]) {
    for (const Executions& statement : branch.timed) {
      sampled_seconds += branch.share * std::max(1e-9, median(statement, &SampledStatement::cpu_seconds));
      round_trips += branch.share;
    }
  }
  const bool has_branches = std::ranges::any_of(branches_, [](const auto& own) { return own.size() > 1; });
  Json all = Json::array();
  for (const Branch& branch : branches_[script]) {
    Json statements = Json::array();
    for (std::size_t i = 0; i < branch.timed.size(); ++i) {
      const SampledStatement& first = *branch.inspected[i].front();
      const double pause = median(branch.timed[i], &SampledStatement::pause_seconds);
      if (with_sleeps && samples_[script].sleeps && pause > kMinSleepSeconds)
        statements.push_back({{"sleep", time_text(pause)}});
      const double seconds = std::max(1e-9, median(branch.timed[i], &SampledStatement::cpu_seconds));
      const std::string cpu = time_text(work.server_seconds * seconds / sampled_seconds);
      statements.push_back(
          first.command == Command::other
              ? Json{{"sql", on_one_line(first.sql)}, {"cpu", cpu}, {"steps", branch.steps[i]}}
              : Json{{"command", kCommands.at(static_cast<std::size_t>(first.command))}, {"cpu", cpu}});
    }
    const double weight = scripts_[script].weight * (has_branches ? 1000 * branch.share : 1);
    all.push_back({{"name", scripts_[script].name},
                   {"weight", std::max(1LL, std::llround(weight))},
                   {"client_cpu", time_text(work.client_seconds / round_trips)},
                   {"statements", std::move(statements)}});
  }
  return all;
}

std::string WorkloadDraft::file(const Json& transactions, const Json& captured) const {
  Json assumptions = kAssumptions;
  for (const std::string& assumption : observations_.assumptions) assumptions.push_back(assumption);
  Json tables = Json::array();
  for (const TableDescription& table : tables_.descriptions) tables.push_back(table_json(table));
  return laid_out({{"format", "contend-workload"},
                   {"version", 1},
                   {"assumptions", assumptions},
                   {"implicit_locks", false},
                   {"tables", tables},
                   {"transactions", transactions},
                   {"captured", captured}},
                  "") +
         '\n';
}

}  // namespace contend::postgres
