#include "engine/common/workload_description.hpp"

#include <algorithm>

#include "engine/storage/schema.hpp"

namespace contend {
namespace {

// Writers of a table with this many rows seldom meet on one.
constexpr std::uint32_t kManyRows = 100000;

std::uint32_t divide_up(std::uint64_t count, std::uint64_t parts) {
  return static_cast<std::uint32_t>(
      std::max<std::uint64_t>(1, (count + parts - 1) / std::max<std::uint64_t>(1, parts)));
}

}  // namespace

// The engine's pages hold at most 61 rows, so a table of narrower rows cannot keep both its rows and its
// pages. It keeps its pages, which decide the misses, unless it is small and updated: then its rows decide
// the conflicts.
TableDescription::Layout TableDescription::layout() const {
  const std::uint32_t parts = std::max(partitions, 1U);
  const std::uint32_t stated_rows = divide_up(rows, parts);
  const std::uint32_t stated_per_page =
      pages ? divide_up(stated_rows, divide_up(*pages, parts)) : Table::kRowsPerPage;
  Layout made{
      .rows = stated_rows,
      .rows_per_page = std::min(stated_per_page, Table::kRowsPerPage),
      .keys_per_leaf = Table::kKeysPerLeaf,
      .inserts_per_page = rows > 0 ? std::min(stated_per_page, kMaxAppendedRows) : Table::kRowsPerPage,
      .index_depth = 0};
  if (stated_per_page > made.rows_per_page) {
    made.rows = std::max(divide_up(*pages, parts) * made.rows_per_page,
                         is_updated ? std::min(stated_rows, divide_up(kManyRows, parts)) : 0);
  }
  if (index_pages)
    made.keys_per_leaf = std::min(divide_up(made.rows, divide_up(*index_pages, parts)), Table::kKeysPerLeaf);
  made.index_depth = static_cast<std::uint32_t>(Table::index_levels(made.rows, made.keys_per_leaf).size());
  return made;
}

}  // namespace contend
