#include "engine/storage/schema.hpp"

#include <algorithm>
#include <stdexcept>

namespace contend {
namespace {

static_assert(Table::kRowsPerPage <= kMaxHeapRows);

std::uint32_t pages_for(std::uint64_t keys, std::uint64_t keys_per_page) {
  return static_cast<std::uint32_t>((keys + keys_per_page - 1) / keys_per_page);
}

PageShape index_shape(const Table& table, std::uint32_t block) {
  const auto level =
      std::find_if(table.levels.begin(), table.levels.end(),
                   [&](const Table::Level& candidate) { return block >= candidate.first_block; });
  const std::uint64_t first_key = (block - level->first_block) * level->keys_per_page;
  const std::uint64_t keys = std::min(level->keys_per_page, table.rows - first_key);
  const bool is_leaf = level + 1 == table.levels.end();
  const auto step = static_cast<std::uint32_t>(is_leaf ? 1 : level[1].keys_per_page);
  return {.kind = PageShape::Kind::index,
          .entries = pages_for(keys, step),
          .first_key = static_cast<std::uint32_t>(first_key),
          .key_step = step,
          .child_base = is_leaf ? 0 : level[1].first_block,
          .child_span = is_leaf ? table.rows_per_page : step};
}

}  // namespace

std::vector<Table::Level> Table::index_levels(std::uint32_t rows, std::uint32_t keys_per_leaf) {
  std::vector<Level> levels;
  std::uint32_t first_block = 0;
  for (std::uint64_t span = keys_per_leaf;; span *= kChildrenPerPage) {
    levels.insert(levels.begin(), {first_block, pages_for(rows, span), span});
    first_block += levels.front().pages;
    if (levels.front().pages == 1) return levels;
  }
}

PageId Table::index_page(std::uint32_t key, std::uint32_t position) const {
  const auto depth = static_cast<std::uint32_t>(std::min<std::size_t>(position, levels.size() - 1));
  const Level& level = levels[depth];
  const auto on_path = static_cast<std::uint32_t>(key / level.keys_per_page);
  return {index, level.first_block + (on_path + position - depth) % level.pages};
}

Schema::Schema() = default;
Schema::Schema(Schema&& other) noexcept = default;
Schema& Schema::operator=(Schema&& other) noexcept = default;
Schema::~Schema() = default;

const Table& Schema::table(const std::string& name, std::uint32_t rows, bool packed) {
  for (const Table& table : tables_) {
    if (table.name == name) return table;
  }
  return add_table(name, rows, packed, Table::kRowsPerPage, Table::kKeysPerLeaf);
}

const Table& Schema::add_table(const std::string& name, std::uint32_t rows, bool packed,
                               std::uint32_t rows_per_page, std::uint32_t keys_per_leaf) {
  tables_.push_back({name, relations() + 1, relations() + 2, rows, packed,
                     Table::index_levels(rows, keys_per_leaf), rows_per_page});
  owners_.insert(owners_.end(), 2, {.table = &tables_.back()});
  return tables_.back();
}

const AppendTable& Schema::append_table(const std::string& name, std::uint32_t rows_per_page) {
  if (rows_per_page == 0 || rows_per_page > kMaxAppendedRows)
    throw std::invalid_argument("a page holds 1 to 250 rows");
  for (const AppendTable& table : append_tables_) {
    if (table.name == name) return table;
  }
  append_tables_.push_back({name, relations() + 1, rows_per_page});
  owners_.push_back({.append_table = &append_tables_.back()});
  return append_tables_.back();
}

RelationId Schema::empty_relations(std::uint32_t count) {
  const RelationId first = relations() + 1;
  owners_.resize(owners_.size() + count);
  return first;
}

std::uint64_t Schema::rows() const {
  std::uint64_t rows = 0;
  for (const Table& table : tables_) rows += table.rows;
  return rows;
}

std::uint64_t Schema::pages() const {
  std::uint64_t pages = 0;
  for (const Table& table : tables_) pages += table.heap_pages() + table.levels.front().first_block + 1;
  return pages;
}

PageShape Schema::shape(PageId page) const {
  const Owner& owner = owners_[page.relation - 1];
  if (owner.append_table != nullptr)
    return {.kind = PageShape::Kind::append, .entries = owner.append_table->rows_per_page};
  if (page.relation == owner.table->index) return index_shape(*owner.table, page.block);
  const std::uint32_t first_key = page.block * owner.table->rows_per_page;
  return {.kind = PageShape::Kind::heap,
          .entries = std::min(owner.table->rows_per_page, owner.table->rows - first_key),
          .first_key = first_key};
}

}  // namespace contend
