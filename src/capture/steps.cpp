// Inserts, updates and row locks become steps first. The buffer accesses that they do not explain become one
// reading step, and the WAL is divided among the changed rows.
#include "capture/steps.hpp"

#include <algorithm>
#include <cmath>
#include <regex>

#include "engine/storage/last_leaf.hpp"
#include "support/json.hpp"

namespace contend::postgres {
namespace {

using Role = Tables::Role;

// Fewer buffer accesses or bytes than this for each statement are left out.
constexpr double kMinAccesses = 0.02;
constexpr double kMinWal = 4;

// The WAL records of the engine, with their padding.
constexpr double kPruneRecord = 64;
constexpr double kShortestRecord = 56;

const std::map<std::string, std::string> kModes{{"AccessShareLock", "access_share"},
                                                {"RowShareLock", "row_share"},
                                                {"RowExclusiveLock", "row_exclusive"},
                                                {"ShareUpdateExclusiveLock", "row_exclusive"},
                                                {"ShareLock", "share"},
                                                {"ShareRowExclusiveLock", "exclusive"},
                                                {"ExclusiveLock", "exclusive"},
                                                {"AccessExclusiveLock", "access_exclusive"}};

// Each of these is a mean over the statement's executions.
struct LockUse {
  double times = 0;
  double indexes = 0;
  double partitions = 0;
  double partition_indexes = 0;
};

struct TableUse {
  std::map<std::string, LockUse> locks;  // by mode
  RelationCounts heap;
  RelationCounts index;
  double partitions = 0;  // that were read
  double locked_rows = 0;
  bool is_row_shared = false;
};

using Uses = std::map<std::size_t, TableUse>;

// A whole number is written without a decimal point.
Json rounded(double value) {
  const double thousandths = std::round(value * 1000);
  return std::fmod(thousandths, 1000) == 0 ? Json(std::llround(value)) : Json(thousandths / 1000);
}

void set_unless(Json& step, const char* key, double value, double usual) {
  if (rounded(value) != rounded(usual)) step[key] = rounded(value);
}

void add_locks(const SampledStatement& statement, const Tables& tables, double share, Uses& uses) {
  std::set<std::pair<std::size_t, std::string>> taken;
  for (const auto& [oid, mode] : statement.new_locks) {
    const Tables::Place* place = tables.find(oid);
    if (place == nullptr || !kModes.contains(mode)) continue;
    LockUse& use = uses[place->table].locks[mode];
    if (taken.emplace(place->table, mode).second) use.times += share;
    if (place->role == Role::partition) use.partitions += share;
    if (place->role == Role::partition_index) use.partition_indexes += share;
  }
  // A step locks a table's own indexes from the first, so it must count those that were held already.
  for (const auto& [oid, mode] : statement.locks) {
    const Tables::Place* place = tables.find(oid);
    if (place == nullptr) continue;
    if (place->role == Role::index && taken.contains({place->table, mode}))
      uses[place->table].locks[mode].indexes += share;
    if (mode == "RowShareLock" && statement.counts.contains(oid)) uses[place->table].is_row_shared = true;
  }
}

Uses uses_of(const Executions& executions, const Tables& tables) {
  const double share = 1 / static_cast<double>(executions.size());
  Uses uses;
  double rows_selected = 0;
  for (const SampledStatement* statement : executions) {
    add_locks(*statement, tables, share, uses);
    rows_selected += share * statement->rows_selected;
    std::set<Oid> heaps;
    for (const auto& [oid, counts] : statement->counts) {
      const Tables::Place* place = tables.find(oid);
      if (place == nullptr) continue;
      TableUse& use = uses[place->table];
      (oid == place->heap ? use.heap : use.index).add(counts, share);
      if (heaps.insert(place->heap).second) use.partitions += share;
    }
  }
  // The statistics do not count row locks. RowShareLock on the table shows that there are some, and only the
  // SQL text shows whether they are exclusive.
  static const std::regex kForUpdate(R"(\bfor\s{1,99}(no\s{1,99}key\s{1,99})?update\b)", std::regex::icase);
  if (!std::regex_search(executions.front()->sql, kForUpdate)) return uses;
  for (auto& [table, use] : uses) {
    if (use.is_row_shared && use.heap.updated == 0)
      use.locked_rows = rows_selected > 0 ? rows_selected : std::min(1.0, use.heap.accesses);
  }
  return uses;
}

// The steps of one statement on one table.
class TableSteps {
 public:
  TableSteps(const TableDescription& table, const TableUse& use, bool uses_sequence)
      : table_(table),
        use_(use),
        layout_(table.layout()),
        depth_(table.indexes > 0 ? layout_.index_depth : 0),
        heap_left_(use.heap.accesses),
        index_left_(use.index.accesses),
        scans_left_(use.index.scans) {
    if (use.heap.inserted > 0) add_insert(uses_sequence);
    if (use.heap.updated > 0) {
      add_change("update", use.heap.updated, use.heap.kept_entries / use.heap.updated);
      heap_left_ -= use.heap.updated;  // Every server that can be captured reads the row a second time.
    }
    if (use.locked_rows > 0) add_change("lock_row", use.locked_rows, 1);
  }

  double records() const {
    double sum = 0;
    for (const Change& change : changes_) sum += change.rows * change.records_per_row;
    return sum;
  }

  // The engine prunes a full page when it first changes a row there.
  double prunes() const { return table_.full ? changed_pages_ : 0; }

  void append_locks(bool same_keys, Json& steps, Observations& observations) const {
    for (const auto& [mode, use] : use_.locks) {
      Json step{{"lock", table_.name}, {"mode", kModes.at(mode)}};
      if (mode == "ShareUpdateExclusiveLock" || mode == "ShareRowExclusiveLock")
        observations.assumptions.insert("The engine has no " + mode + ", and takes " + kModes.at(mode) +
                                        " in its place.");
      set_unless(step, "times", use.times, 1);
      set_unless(step, "indexes", use.indexes / use.times, 0);
      if (table_.partitions > 0) step["partitions"] = rounded(use.partitions / use.times);
      set_unless(step, "partition_indexes", use.partition_indexes / use.times, 0);
      if (same_keys) step["keys"] = "same";
      steps.push_back(std::move(step));
    }
  }

  void append_accesses(bool same_keys, double record_size, Json& steps) const {
    const auto append = [&](Json step) {
      if (same_keys && !step.contains("insert")) step["keys"] = "same";
      steps.push_back(std::move(step));
      same_keys = true;
    };
    if (std::max(heap_left_, 0.0) + std::max(index_left_, 0.0) >= kMinAccesses) append(read_step());
    for (const Change& change : changes_) {
      Json step = change.step;
      step["wal"] = std::llround(std::clamp(record_size * change.records_per_row, kShortestRecord, 1e6));
      append(std::move(step));
    }
  }

 private:
  struct Change {
    Json step;
    double rows;
    double records_per_row;
  };

  // Sets the step's "times" and "rows" so that it covers `rows` rows in about `times` repetitions. Returns
  // the number of adjacent rows in each repetition.
  static double set_extent(Json& step, double rows, double times) {
    constexpr double kMaxTimes = 1000;
    const double each = std::max(1.0, std::round(rows / std::clamp(times, 1.0, kMaxTimes)));
    set_unless(step, "times", rows / each, 1);
    set_unless(step, "rows", each, 1);
    return each;
  }

  // Ascending keys show in the accesses, because a deep index then skips its descent.
  void add_insert(bool uses_sequence) {
    const double rows = use_.heap.inserted;
    const double entries = rows * table_.indexes;
    const bool ascends = uses_sequence || index_left_ < (entries * depth_ - rows);
    Json step{{"insert", table_.name}};
    const bool is_spread = !ascends && (table_.indexes > 0 || table_.partitions > 0);
    set_extent(step, rows, is_spread ? rows : use_.partitions);
    if (is_spread) step["keys"] = "uniform";
    // A new page is found through the free space map.
    heap_left_ -= rows * (1 + 3.0 / layout_.inserts_per_page);
    index_left_ -=
        entries * depth_ - (ascends && depth_ >= kDepthForLastLeafShortcut ? rows * (depth_ - 1) : 0);
    changes_.push_back({std::move(step), rows, 1.0 + table_.indexes});
  }

  void add_change(const char* action, double rows, double hot) {
    Json step{{action, table_.name}};
    const double each = set_extent(step, rows, scans_left_);
    const double times = rows / each;
    const double entries_per_row = (1 - hot) * table_.indexes;
    index_left_ -= rows * entries_per_row * depth_;
    const double usual_descent = table_.indexes > 0 ? depth_ + (each - 1) / layout_.keys_per_leaf : 0;
    const double descent = scans_left_ > 0 ? std::clamp(index_left_ / times, 0.0, usual_descent) : 0;
    set_unless(step, "index_pages", descent, usual_descent);
    set_unless(step, "hot", table_.indexes > 0 ? hot : 1, 1);
    const double pages = times * (1 + (each - 1) / layout_.rows_per_page);
    changed_pages_ += pages;
    index_left_ -= times * descent;
    scans_left_ -= times;
    heap_left_ -= pages + rows;
    changes_.push_back({std::move(step), rows, 1 + entries_per_row});
  }

  Json read_step() const {
    const bool by_index = index_left_ >= kMinAccesses / 2 && table_.indexes > 0;
    const double partitions = std::clamp<double>(use_.partitions, 1, std::max(table_.partitions, 1U));
    const double times = std::clamp((by_index ? scans_left_ : use_.heap.scans) / partitions, 1.0, 1e6);
    Json step{{by_index ? "select" : "scan", table_.name}};
    set_unless(step, "times", times, 1);
    if (table_.partitions > 0) step["partitions"] = rounded(partitions);
    if (by_index) set_unless(step, "index_pages", index_left_ / times / partitions, depth_);
    const double pages = std::max(heap_left_, 0.0) / times / partitions;
    if (!by_index || rounded(pages) != 1) step["pages"] = rounded(pages);
    return step;
  }

  const TableDescription& table_;
  const TableUse& use_;
  TableDescription::Layout layout_;
  double depth_;
  double heap_left_;
  double index_left_;
  double scans_left_;
  double changed_pages_ = 0;
  std::vector<Change> changes_;
};

void note_assumptions(const Executions& executions, const Tables& tables, const Uses& uses,
                      Observations& observations) {
  std::set<std::string>& notes = observations.assumptions;
  for (const auto& [table, use] : uses) {
    if (use.is_row_shared && use.locked_rows == 0 && use.heap.updated == 0)
      notes.insert(
          "Shared row locks, such as those of foreign keys, are reads that write WAL. They never wait, and "
          "there are no multixacts.");
    if (tables.sequences.contains(table))
      notes.insert("A sequence is a page that is read. Its exclusive content lock is not modelled.");
    if (use.heap.inserted > 0 && tables.descriptions[table].indexes > 0)
      notes.insert(
          "Inserted keys ascend if the statement uses a sequence or skips the index's descent, and are "
          "uniform otherwise. Index pages never split.");
  }
  for (const SampledStatement* statement : executions) {
    if (std::ranges::any_of(statement->new_locks,
                            [&](const auto& lock) { return tables.find(lock.first) == nullptr; }))
      notes.insert("Relations that the script creates and drops are left out.");
  }
}

}  // namespace

std::set<std::size_t> updated_tables(const Executions& executions, const Tables& tables) {
  std::set<std::size_t> updated;
  for (const auto& [table, use] : uses_of(executions, tables)) {
    if (use.heap.updated + use.locked_rows > 0) updated.insert(table);
  }
  return updated;
}

Json describe_steps(const Executions& executions, const Tables& tables,
                    const std::set<std::size_t>& same_keys, Observations& observations) {
  const Uses uses = uses_of(executions, tables);
  note_assumptions(executions, tables, uses, observations);
  const bool uses_sequence =
      std::ranges::any_of(uses, [&](const auto& use) { return tables.sequences.contains(use.first); });
  double wal = 0;
  for (const SampledStatement* statement : executions)
    wal += statement->wal_bytes / static_cast<double>(executions.size());
  double records = 0;
  std::map<std::size_t, TableSteps> parts;
  for (const auto& [table, use] : uses) {
    const TableSteps& part =
        parts.try_emplace(table, tables.descriptions[table], use, uses_sequence).first->second;
    records += part.records();
    wal -= part.prunes() * kPruneRecord;
  }

  Json steps = Json::array();
  for (const auto& [table, part] : parts) {
    if (part.prunes() > 0 && wal < records * kShortestRecord) observations.unpruned_tables.insert(table);
    part.append_locks(same_keys.contains(table), steps, observations);
  }
  for (const auto& [table, part] : parts)
    part.append_accesses(same_keys.contains(table), records > 0 ? wal / records : 0, steps);
  if (records == 0 && wal >= kMinWal) {
    const double size = std::clamp(std::round(wal / 8) * 8, kPruneRecord, 1e6);
    set_unless(steps.emplace_back(Json{{"log", rounded(size)}}), "times", wal / size, 1);
  }
  return steps;
}

}  // namespace contend::postgres
