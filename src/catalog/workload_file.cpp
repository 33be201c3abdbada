#include "catalog/workload_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "catalog/data_file.hpp"
#include "engine/common/config.hpp"
#include "engine/storage/schema.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

using Action = Step::Action;
using Kind = Statement::Kind;
using Names = std::vector<std::string>;

constexpr double kMaxRows = 2e9;  // these three are for all tables together
constexpr double kMaxPages = 64e6;
constexpr double kMaxRelations = 200000;
constexpr double kMaxPartitions = 10000;
constexpr double kMaxInsertTargets = 1024;
constexpr std::size_t kMaxItems = 1000;        // tables, or transactions
constexpr std::size_t kMaxStatements = 10000;  // of one transaction
constexpr std::size_t kMaxSteps = 1000000;     // of all transactions
constexpr double kMaxCount = 1e6;
constexpr double kMaxAccesses = 1e7;  // of one step

// These are in the order of their enumerations.
const Names kCommands{"begin", "commit", "savepoint", "release"};
const Names kActions{"select", "scan", "update", "lock_row", "insert", "lock", "log", "work"};
const Names kKeyChoices{"uniform", "zipfian", "same", "last", "client"};
const std::vector<Names> kKeysOfActions{
    {"times", "keys", "skew", "rows", "partitions", "pages", "index_pages"},
    {"times", "keys", "skew", "partitions", "pages"},
    {"times", "keys", "skew", "rows", "index_pages", "wal", "hot"},
    {"times", "keys", "skew", "rows", "index_pages", "wal"},
    {"times", "keys", "skew", "rows", "wal"},
    {"times", "keys", "skew", "mode", "indexes", "partitions", "partition_indexes"},
    {"times"},
    {}};

Names joined(Names names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

// Calls read(item) for each item of a list, and adds the item's place to any error.
template <class Read>
void for_items(const Json& list, std::string_view noun, Read read) {
  for (std::size_t i = 0; i < list.size(); ++i) {
    try {
      read(list[i]);
    } catch (const InputError& error) {
      const bool named = list[i].contains("name") && list[i]["name"].is_string();
      throw InputError(fmt::format("{} {}{}: {}", noun, i + 1,
                                   named ? " (" + abbreviate(list[i]["name"].get<std::string>()) + ")" : "",
                                   error.what()));
    }
  }
}

double amount(const DataObject& object, const std::string& key, double otherwise, double min, double max) {
  if (!object.has(key)) return otherwise;
  const double value = object.number(key, "'" + key + "'");
  if (value < min || value > max)
    throw InputError(fmt::format("'{}' is {}; give a number from {} to {}", key, value, min, max));
  return value;
}

std::uint32_t whole(const DataObject& object, const std::string& key, double otherwise, double min,
                    double max) {
  const double value = amount(object, key, otherwise, min, max);
  if (value != std::floor(value))
    throw InputError(fmt::format("'{}' is {}; give a whole number", key, value));
  return static_cast<std::uint32_t>(value);
}

std::optional<Duration> time_at(const DataObject& object, const std::string& key) {
  if (!object.has(key)) return {};
  return parse_duration("'" + key + "'", object.text(key), 0s, 5s);
}

std::size_t word_at(const DataObject& object, const std::string& key, const Names& words,
                    std::size_t otherwise) {
  return object.has(key) ? choose_name("value of '" + key + "'", to_lower(object.text(key)), words)
                         : otherwise;
}

// The one key of `item` that says what it is.
std::string leading_key(const Json& item, const std::string& noun, const Names& choices) {
  if (!item.is_object())
    throw InputError(fmt::format("a {} must be an object, such as {{\"select\": \"accounts\"}}", noun));
  Names found;
  for (const auto& member : item.items()) {
    const std::string key = to_lower(trim(member.key()));
    if (std::ranges::count(choices, key) > 0) found.push_back(key);
  }
  if (found.size() == 1) return found.front();
  if (found.size() > 1)
    throw InputError(
        fmt::format("'{}' and '{}' cannot share an object; list each one in \"steps\"", found[0], found[1]));
  for (const auto& member : item.items()) {
    if (!nearest_names(member.key(), choices).empty()) reject_name(noun, member.key(), choices);
  }
  throw InputError(fmt::format("a {} needs one of the keys {}", noun, fmt::join(choices, ", ")));
}

class Reader {
 public:
  WorkloadDescription read(const std::string& text) {
    const DataObject file = DataObject::parse(
        text, "workload", {"summary", "tables", "transactions", "implicit_locks", "assumptions", "captured"});
    workload_.text = text;
    workload_.assumptions = file.texts("assumptions");
    workload_.implicit_locks = parse_switch("'implicit_locks'", file.text("implicit_locks", "on"));
    for (const char* key : {"tables", "transactions"}) {
      if (file.list(key).size() > kMaxItems)
        throw InputError(fmt::format("it has more {} than the limit of {}", key, kMaxItems));
    }
    for_items(file.list("tables"), "table", [&](const Json& item) { read_table(item); });
    for_items(file.list("transactions"), "transaction", [&](const Json& item) { read_transaction(item); });
    if (workload_.transactions.empty()) throw InputError("it has no \"transactions\"; add at least one");
    check_sizes();
    return std::move(workload_);
  }

 private:
  // What the statements of the transaction that is being read have done so far.
  struct Progress {
    bool in_block = false;
    int savepoints = 0;
    double keys = 0;
    std::vector<bool> used_tables;
  };

  void read_table(const Json& item) {
    const DataObject object(item, "a table",
                            {"name", "rows", "pages", "indexes", "index_pages", "partitions", "full"});
    TableDescription table{.name = object.text("name"),
                           .rows = whole(object, "rows", 0, 0, kMaxRows),
                           .indexes = whole(object, "indexes", 1, 0, 100),
                           .partitions = whole(object, "partitions", 0, 0, kMaxPartitions),
                           .full = parse_switch("'full'", object.text("full", "on"))};
    if (table.name.empty() || !object.has("rows"))
      throw InputError("a table needs a \"name\" and its \"rows\"");
    if (std::ranges::count(table_names_, table.name) > 0)
      throw InputError("an earlier table has this name; rename one");
    if (object.has("pages")) table.pages = whole(object, "pages", 0, 1, kMaxPages);
    if (object.has("index_pages")) table.index_pages = whole(object, "index_pages", 0, 1, kMaxPages);
    table_names_.push_back(table.name);
    workload_.tables.push_back(table);
  }

  void read_transaction(const Json& item) {
    const DataObject object(item, "a transaction", {"name", "weight", "client_cpu", "statements"});
    workload_.transactions.push_back({whole(object, "weight", 1, 1, 1e9), time_at(object, "client_cpu")});
    workload_.transactions.back().name = object.text("name");
    progress_ = {.used_tables = std::vector<bool>(workload_.tables.size())};
    read_statements(object);
    if (progress_.in_block) throw InputError("its \"begin\" has no \"commit\"; add one");
    if (std::ranges::all_of(workload_.transactions.back().statements,
                            [](const Statement& s) { return s.kind == Kind::sleep; }))
      throw InputError("it only sleeps; add a statement that the server runs");
  }

  void read_statements(const DataObject& owner) {
    if (owner.list("statements").empty()) throw InputError("it has no \"statements\"; add at least one");
    for_items(owner.list("statements"), "statement", [&](const Json& item) { read_statement(item); });
  }

  void read_statement(const Json& item) {
    if (item.is_string()) return add({command_named(item.get<std::string>())});
    const std::string key =
        leading_key(item, "statement", joined(kActions, {"steps", "command", "sleep", "repeat"}));
    if (key == "repeat") {
      const DataObject object(item, "\"repeat\"", {"repeat", "statements"});
      for (std::uint32_t left = whole(object, key, 1, 1, kMaxStatements); left > 0; --left)
        read_statements(object);
    } else if (key == "sleep") {
      add({Kind::sleep, time_at(DataObject(item, "\"sleep\"", {"sleep"}), key).value_or(0s)});
    } else if (key == "command") {
      const DataObject object(item, "a command", {"command", "cpu", "sql"});
      add({command_named(object.text(key)), time_at(object, "cpu")});
    } else if (key == "steps") {
      const DataObject object(item, "a statement", {"steps", "cpu", "sql"});
      Statement query{Kind::query, time_at(object, "cpu")};
      for_items(object.list(key), "step", [&](const Json& step) {
        const std::string action = leading_key(step, "step", kActions);
        query.steps.push_back(read_step(step_object(step, action, {}), action));
      });
      add(std::move(query));
    } else {
      const DataObject object = step_object(item, key, {"cpu", "sql"});
      add({Kind::query, time_at(object, "cpu"), {read_step(object, key)}});
    }
  }

  static Kind command_named(const std::string& name) {
    return static_cast<Kind>(choose_name("command", to_lower(trim(name)), kCommands));
  }

  void add(Statement statement) {
    const Kind kind = statement.kind;
    if (kind == Kind::begin && progress_.in_block)
      throw InputError("\"begin\" follows another; add a \"commit\" between them");
    if (kind != Kind::begin && kind < Kind::query && !progress_.in_block)
      throw InputError(
          fmt::format("\"{}\" needs a \"begin\" before it", kCommands[static_cast<std::size_t>(kind)]));
    if (kind == Kind::begin || kind == Kind::commit) progress_.in_block = kind == Kind::begin;
    if (kind == Kind::savepoint && ++progress_.savepoints > kMaxSavepoints)
      throw InputError(
          fmt::format("the transaction has more savepoints than the limit of {}", kMaxSavepoints));
    std::vector<Statement>& statements = workload_.transactions.back().statements;
    if (statements.size() == kMaxStatements)
      throw InputError(
          fmt::format("the transaction has more statements than the limit of {}", kMaxStatements));
    if ((steps_ += 1 + statement.steps.size()) > kMaxSteps)
      throw InputError(fmt::format("the file has more statements and steps than the limit of {}", kMaxSteps));
    statements.push_back(std::move(statement));
  }

  static DataObject step_object(const Json& item, const std::string& action, const Names& more) {
    const Names& own = kKeysOfActions[choose_name("step", action, kActions)];
    return {item, '"' + action + '"', joined(joined({action}, own), more)};
  }

  Step read_step(const DataObject& object, const std::string& action) {
    Step step{.action = static_cast<Action>(choose_name("step", action, kActions)),
              .times = amount(object, "times", 1, 0, kMaxCount)};
    if (step.action == Action::work) step.work = time_at(object, action).value_or(0s);
    if (step.action == Action::log) step.wal = whole(object, action, 24, 24, kMaxCount);
    if (!step.has_table()) return step;

    if (table_names_.empty()) throw InputError("the file has no \"tables\"; add the one that this step uses");
    step.table = choose_name("table", object.text(action), table_names_);
    TableDescription& table = workload_.tables[step.table];
    table.is_updated |= step.locks_rows();
    table.is_inserted_into |= step.action == Action::insert;
    read_keys(object, step);
    read_extent(object, table, step);
    if (step.action == Action::lock) {
      step.mode = word_at(object, "mode", kLockModeNames, kLockModeNames.size() - 1);
      step.indexes = amount(object, "indexes", 0, 0, table.indexes);
      step.partition_indexes = amount(object, "partition_indexes", 0, 0, table.indexes * table.partitions);
    } else if (step.locks_rows() || step.action == Action::insert) {
      // The defaults are the sizes of pgbench's records, and of an index entry with one integer.
      step.hot = amount(object, "hot", 1, 0, 1);
      const double entries = table.indexes * (step.action == Action::insert ? 1 : 1 - step.hot);
      const int own = step.action == Action::lock_row ? 56 : step.action == Action::update ? 72 : 80;
      step.wal = whole(object, "wal", std::round(own + 64 * entries), 56, kMaxCount);
    }
    return step;
  }

  void read_keys(const DataObject& object, Step& step) {
    const auto otherwise = object.has("skew")              ? Step::Keys::zipfian
                           : step.action == Action::insert ? Step::Keys::last
                                                           : Step::Keys::uniform;
    step.keys =
        static_cast<Step::Keys>(word_at(object, "keys", kKeyChoices, static_cast<std::size_t>(otherwise)));
    step.skew = amount(object, "skew", step.skew, 0, 10);
    if (object.has("skew") && step.keys != Step::Keys::zipfian)
      throw InputError("'skew' is for \"keys\": \"zipfian\"; remove one of the two");
    if (step.keys == Step::Keys::same && !progress_.used_tables[step.table])
      throw InputError("\"keys\": \"same\" needs an earlier step on this table in the transaction");
    progress_.used_tables[step.table] = true;
    progress_.keys += step.locks_rows() ? std::max(1.0, std::ceil(step.times)) : 1;
    if (progress_.keys > WorkloadDescription::kMaxKeys) {
      throw InputError(fmt::format(
          "the transaction draws more keys than the limit of {}; use \"rows\" in place of \"times\"",
          WorkloadDescription::kMaxKeys));
    }
  }

  static void read_extent(const DataObject& object, const TableDescription& table, Step& step) {
    const bool covers_all = step.action == Action::scan || step.action == Action::lock;
    const double all = step.action == Action::lock ? table.partitions : std::max(table.partitions, 1U);
    if (object.has("partitions") && table.partitions == 0)
      throw InputError(
          fmt::format("'{}' has no partitions; give the table \"partitions\", or remove this key",
                      abbreviate(table.name)));
    step.partitions = to_lower(object.text("partitions")) == "all"
                          ? all
                          : amount(object, "partitions", covers_all ? all : 1, 0, all);
    step.rows = whole(object, "rows", 1, 1, kMaxCount);
    if (object.has("pages")) step.pages = amount(object, "pages", 0, 0, kMaxAccesses);
    if (object.has("index_pages")) step.index_pages = amount(object, "index_pages", 0, 0, kMaxAccesses);
    if (table.indexes == 0 && (step.action == Action::select || step.index_pages > 0))
      throw InputError(
          fmt::format("'{}' has no index to read; give it one, or use \"scan\"", abbreviate(table.name)));
    if (step.action == Action::lock) return;

    const TableDescription::Layout layout = table.layout();
    const double rows = step.action == Action::scan ? layout.rows : step.rows;
    const double pages =
        step.pages.value_or(step.action <= Action::scan ? rows / layout.rows_per_page : rows);
    if (step.times * step.partitions * (pages + step.index_pages.value_or(1)) > kMaxAccesses)
      throw InputError(fmt::format("the step reads more pages than the limit of {}", kMaxAccesses));
  }

  void check_sizes() const {
    double rows = 0;
    double pages = 0;
    double relations = 0;
    double insert_targets = 0;
    for (const TableDescription& table : workload_.tables) {
      const TableDescription::Layout layout = table.layout();
      const double parts = std::max(table.partitions, 1U);
      rows += table.rows;
      pages += parts * layout.rows * (1.0 / layout.rows_per_page + 1.0 / layout.keys_per_leaf);
      relations += parts * (1 + table.indexes);
      insert_targets += table.is_inserted_into ? parts : 0;
    }
    const auto check = [](double count, double limit, const char* what) {
      if (count > limit)
        throw InputError(
            fmt::format("its tables have {:.0f} {} together, and the limit is {:.0f}", count, what, limit));
    };
    check(rows, kMaxRows, "rows");
    check(pages, kMaxPages, "pages");
    check(relations, kMaxRelations, "partitions and indexes");
    check(insert_targets, kMaxInsertTargets, "partitions that are inserted into");
  }

  WorkloadDescription workload_;
  Names table_names_;
  Progress progress_;
  std::size_t steps_ = 0;
};

}  // namespace

std::shared_ptr<const WorkloadDescription> parse_workload_file(const std::string& text,
                                                               const std::string& source) {
  try {
    return std::make_shared<WorkloadDescription>(Reader().read(text));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source, error.what()));
  }
}

std::shared_ptr<const WorkloadDescription> read_workload_file(const std::string& path) {
  if (to_lower(path).ends_with(".sql")) {
    throw InputError(
        fmt::format("{} is SQL, which the engine cannot run; run it on real PostgreSQL with `contend pg "
                    "--script FILE.sql --machine NAME`",
                    abbreviate(path)));
  }
  return parse_workload_file(read_user_text(path), path);
}

}  // namespace contend
