// The relations that the workloads use, and the shape of each of their pages.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "engine/storage/page.hpp"

namespace contend {

using RelationId = std::uint32_t;

// Rows with the keys 0 to rows - 1, in key order, under a B-tree. The default fan-outs, which are also the
// largest, are those of pgbench_accounts.
struct Table {
  static constexpr std::uint32_t kRowsPerPage = 61;
  static constexpr std::uint32_t kKeysPerLeaf = 366;
  static constexpr std::uint32_t kChildrenPerPage = 284;

  struct Level {
    std::uint32_t first_block;
    std::uint32_t pages;
    std::uint64_t keys_per_page;
  };

  std::string name;
  RelationId heap;
  RelationId index;
  std::uint32_t rows;
  bool packed;                // its pages are full, so an update must first prune
  std::vector<Level> levels;  // from the root down to the leaves
  std::uint32_t rows_per_page = kRowsPerPage;

  static std::vector<Level> index_levels(std::uint32_t rows, std::uint32_t keys_per_leaf);

  std::uint32_t heap_pages() const { return (rows + rows_per_page - 1) / rows_per_page; }

  // The pages that a read meets, counted from 0, if it starts at `key` and goes on in key order. In the index
  // it first descends from the root. It wraps around at the end of the table.
  PageId index_page(std::uint32_t key, std::uint32_t position) const;
  PageId heap_page(std::uint32_t key, std::uint32_t position) const {
    return {heap, (key / rows_per_page + position) % heap_pages()};
  }

  // Calls visit(PageId) for each page that a lookup of `key` reads.
  template <class Visit>
  void for_path(std::uint32_t key, Visit visit) const {
    for (const Level& level : levels) {
      visit(PageId{index, level.first_block + static_cast<std::uint32_t>(key / level.keys_per_page)});
    }
    visit(PageId{heap, key / rows_per_page});
  }
};

// A table without an index, which is only inserted into.
struct AppendTable {
  std::string name;
  RelationId heap;
  std::uint32_t rows_per_page;
};

class Schema {
 public:
  // These are out of line, because every variant would otherwise compile the containers' code again.
  Schema();
  Schema(Schema&& other) noexcept;
  Schema& operator=(Schema&& other) noexcept;
  ~Schema();

  // Asking for a name again gives the same table, so the workloads of a mix share theirs.
  const Table& table(const std::string& name, std::uint32_t rows, bool packed);
  const AppendTable& append_table(const std::string& name, std::uint32_t rows_per_page);

  // A table that no other workload shares.
  const Table& add_table(const std::string& name, std::uint32_t rows, bool packed,
                         std::uint32_t rows_per_page, std::uint32_t keys_per_leaf);

  // Relations that have no pages, numbered on from the one returned.
  RelationId empty_relations(std::uint32_t count);

  // Relations are numbered from 1.
  std::uint32_t relations() const { return static_cast<std::uint32_t>(owners_.size()); }
  const std::deque<Table>& tables() const { return tables_; }
  const std::deque<AppendTable>& append_tables() const { return append_tables_; }

  std::uint64_t rows() const;
  std::uint64_t pages() const;
  PageShape shape(PageId page) const;

 private:
  struct Owner {
    const Table* table = nullptr;
    const AppendTable* append_table = nullptr;
  };

  std::deque<Table> tables_;
  std::deque<AppendTable> append_tables_;
  std::vector<Owner> owners_;
};

}  // namespace contend
