// What the page stores of all machines agree on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace contend {

inline constexpr std::size_t kPageSize = 8192;

struct PageId {
  std::uint32_t relation = 0;  // 0: no page
  std::uint32_t block = 0;

  bool operator==(const PageId&) const = default;
  std::uint64_t packed() const { return std::uint64_t{relation} << 32 | block; }
};

// All that is needed to generate a page that was never written.
struct PageShape {
  enum class Kind : std::uint32_t {
    index,   // entry i has the key first_key + i * key_step and leads to block child_base + key / child_span
    heap,    // row i has the key first_key + i and the value 0
    append,  // starts empty; once written, only the totals of its rows are kept
  };

  Kind kind = Kind::heap;
  std::uint32_t entries = 0;
  std::uint32_t first_key = 0;
  std::uint32_t key_step = 1;
  std::uint32_t child_base = 0;
  std::uint32_t child_span = 1;

  bool operator==(const PageShape&) const = default;
  std::uint32_t key(std::uint32_t entry) const { return first_key + entry * key_step; }
  std::uint32_t child(std::uint32_t entry) const { return child_base + key(entry) / child_span; }
};

// The transaction that made the generated rows.
inline constexpr std::uint32_t kLoadingXid = 2;

// A row's newest version, and the one before it until that is pruned.
struct Row {
  enum class Older : std::uint32_t { pruned, kept };

  std::uint32_t key = 0;
  std::uint32_t creator = kLoadingXid;
  std::int64_t value = 0;
  std::int64_t older_value = 0;
  std::uint32_t older_creator = kLoadingXid;
  Older older = Older::pruned;
};

// What a backend reads of a heap page, with only a pin, to decide whether to prune it.
struct alignas(8) PruneHint {
  std::uint32_t oldest_deleter = kLoadingXid;  // PostgreSQL's pd_prune_xid; 0 if there is nothing to prune
  std::uint32_t old_versions = 1;  // how many take up room, though a row keeps the data of only one
};

// A generated heap page is that of a table in use: it was changed after the last checkpoint, and its first
// row has a dead version.
struct PageHead {
  std::uint64_t lsn = 1;
  std::uint64_t rows_with_older = 1;  // a bit for each row
  PruneHint hint{};
};

// How many versions of narrow rows fit on a page, as was measured for a table with one integer column.
inline constexpr std::uint32_t kVersionsPerPage = 226;

// The cache lines that a reader passes on the way to a row's newest version. The page's old versions count as
// spread evenly over its rows, and two of them fit in a cache line.
inline std::uint32_t chain_lines(const PageShape& shape, const PageHead& head) {
  return head.hint.old_versions / (shape.entries > 2 ? shape.entries : 2);
}

inline constexpr std::uint32_t kMaxHeapRows = 62;
inline constexpr std::uint32_t kMaxAppendedRows = 250;

inline Row generated_row(const PageShape& shape, std::uint32_t slot) {
  return {.key = shape.key(slot), .older = slot == 0 ? Row::Older::kept : Row::Older::pruned};
}

struct RowTotals {
  std::uint64_t rows = 0;
  std::int64_t sum = 0;

  bool operator==(const RowTotals&) const = default;
};

}  // namespace contend
