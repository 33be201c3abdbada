// A workload as data: the validated contents of a workload file. docs/workloads.md explains each part.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/duration.hpp"

namespace contend {

struct TableDescription {
  std::string name;
  std::uint32_t rows = 0;                      // these three count all partitions together
  std::optional<std::uint32_t> pages{};        // by default as in pgbench_accounts
  std::optional<std::uint32_t> index_pages{};  // of one index
  std::uint32_t indexes = 1;
  std::uint32_t partitions = 0;
  bool full = true;  // an update must first prune the page

  bool is_updated = false;
  bool is_inserted_into = false;

  // How the engine stores the table, or each of its partitions.
  struct Layout {
    std::uint32_t rows;
    std::uint32_t rows_per_page;
    std::uint32_t keys_per_leaf;
    std::uint32_t inserts_per_page;
    std::uint32_t index_depth;
  };
  Layout layout() const;
};

// A count that is not whole is a mean: it is rounded up or down at random each time.
struct Step {
  enum class Action { select, scan, update, lock_row, insert, lock, log, work };
  enum class Keys { uniform, zipfian, same, last, client };

  Action action;
  std::size_t table = 0;  // unless the action is `log` or `work`
  double times = 1;
  Keys keys = Keys::uniform;
  double skew = 0.99;

  std::uint32_t rows = 1;               // adjacent ones
  std::optional<double> pages{};        // that are read in each partition, if not as many as the rows need
  std::optional<double> index_pages{};  // the same
  double partitions = 1;                // that are read or locked, from the key's onwards

  std::uint32_t wal = 0;  // bytes for each row, with its index entries, or for `log`
  double hot = 1;         // the share of updates that add no index entries

  std::size_t mode = 0;          // of `lock`, as a position in kLockModeNames
  double indexes = 0;            // that it locks, of the table itself
  double partition_indexes = 0;  // and of all the partitions together

  Duration work{};

  bool has_table() const { return action != Action::log && action != Action::work; }
  bool locks_rows() const { return action == Action::update || action == Action::lock_row; }
};

inline const std::vector<std::string> kLockModeNames{"access_share", "row_share", "row_exclusive",
                                                     "share",        "exclusive", "access_exclusive"};

struct Statement {
  enum class Kind { begin, commit, savepoint, release, query, sleep };

  Kind kind = Kind::query;
  std::optional<Duration> time{};  // the server's local work, or the length of a sleep
  std::vector<Step> steps{};
};

struct TransactionDescription {
  std::uint32_t weight = 1;
  std::optional<Duration> client_work{};  // for each round trip
  std::vector<Statement> statements{};
  std::string name{};
};

struct WorkloadDescription {
  // A transaction's keys are on the stack: one for each step, or for each repetition of one that locks rows.
  static constexpr std::size_t kMaxKeys = 8192;

  std::vector<TableDescription> tables{};
  std::vector<TransactionDescription> transactions{};
  bool implicit_locks = true;  // whether a step locks the relations that it uses
  std::string text{};          // of the file
  std::vector<std::string> assumptions{};
};

}  // namespace contend
