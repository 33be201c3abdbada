#include "capture/relations.hpp"

#include <algorithm>
#include <cmath>

namespace contend::postgres {
namespace {

// A smaller table does not count as full, because the free space in its last page is a large part of it.
constexpr double kMinPagesOfFullTable = 32;

// The buffer accesses to each relation that was read, and 0 for one that was only locked.
std::map<Oid, double> used_relations(const std::vector<Samples>& all) {
  std::map<Oid, double> used;
  for (const Samples& samples : all) {
    for (const SampledTransaction& transaction : samples.inspected) {
      for (const SampledStatement& statement : transaction) {
        for (const auto& lock : statement.new_locks) used.try_emplace(lock.first);
        for (const auto& [oid, counts] : statement.counts) used[oid] += counts.accesses;
      }
    }
  }
  return used;
}

Oid root_of(Oid heap, const std::map<Oid, Relation>& relations, const std::map<Oid, double>& used) {
  Oid root = heap;
  for (Oid above = heap; relations.contains(above); above = relations.at(above).parent) {
    if (used.contains(above)) root = above;
  }
  return root;
}

struct Sizes {
  double rows = 0;
  double pages = 0;
  double index_pages = 0;  // these two make a mean in which the indexes that are read count most
  double index_weight = 0;
  bool leaves_room = false;
  std::map<Oid, std::uint32_t> indexes;  // by table or partition
};

std::uint32_t whole(double value) { return static_cast<std::uint32_t>(std::min(std::round(value), 4e9)); }

}  // namespace

void read_relations(Connection& session, std::map<Oid, Relation>& relations) {
  session.query("ANALYZE", kNoLimit);
  const Connection::Rows rows = session.query(
      "SELECT oid, oid::regclass, relkind, coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = oid), "
      "0),"
      " coalesce((SELECT min(inhparent) FROM pg_inherits WHERE inhrelid = oid), 0), greatest(reltuples, 0),"
      " coalesce(pg_relation_size(oid), 0) / current_setting('block_size')::int,"
      " EXISTS (SELECT FROM pg_options_to_table(reloptions) WHERE option_name = 'fillfactor' AND "
      "option_value <> '100')"
      " FROM pg_class WHERE oid >= 16384",
      kNoLimit);
  const auto oid = [](const std::string& text) { return static_cast<Oid>(std::stoul(text)); };
  for (const std::vector<std::string>& row : rows) {
    const Relation found{row[1],       row[2].front(),    oid(row[3]),
                         oid(row[4]),  std::stod(row[5]), std::stod(row[6]),
                         row[7] == "t"};
    Relation& known = relations.try_emplace(oid(row[0]), found).first->second;
    if (found.pages > known.pages) known = found;
  }
}

Tables::Tables(const std::map<Oid, Relation>& relations, const std::vector<Samples>& samples) {
  std::map<Oid, double> used = used_relations(samples);
  for (const auto& [oid, relation] : relations) {
    if (relation.table != 0 && used.contains(oid)) used.try_emplace(relation.table);
  }
  std::map<Oid, std::size_t> roots;
  std::vector<Sizes> sizes;
  for (const auto& [oid, relation] : relations) {
    const Oid heap = relation.table != 0 ? relation.table : oid;
    const Oid root = root_of(heap, relations, used);
    if (!used.contains(root)) continue;
    const std::size_t table = roots.try_emplace(root, roots.size()).first->second;
    descriptions.resize(roots.size(), {.name = relations.at(root).name});
    sizes.resize(roots.size());
    Sizes& size = sizes[table];
    if (relation.table != 0) {
      places_[oid] = {table, heap == root ? Role::index : Role::partition_index, heap};
      ++size.indexes[heap];
      if (relation.pages == 0) continue;
      const double weight = 1e-6 + (used.contains(oid) ? used.at(oid) : 0);
      size.index_pages += weight * std::max(1.0, relation.pages - 1);  // without its metapage
      size.index_weight += weight;
      continue;
    }
    places_[oid] = {table, heap == root ? Role::table : Role::partition, heap};
    if (heap != root) ++descriptions[table].partitions;
    if (relation.kind == 'S') sequences.insert(table);
    // A partitioned table has no pages, and its row count repeats those of its partitions. ANALYZE does not
    // count the rows of a TOAST table, so each page counts as one.
    if (relation.pages > 0) size.rows += std::max(relation.rows, relation.kind == 't' ? relation.pages : 0);
    size.pages += relation.pages;
    size.leaves_room |= relation.leaves_room;
  }
  for (std::size_t i = 0; i < descriptions.size(); ++i) {
    TableDescription& table = descriptions[i];
    const Sizes& size = sizes[i];
    const double parts = std::max(table.partitions, 1U);
    table.rows = whole(size.rows);
    if (size.pages > 0) table.pages = whole(size.pages);
    table.indexes = 0;
    for (const auto& [heap, count] : size.indexes) table.indexes = std::max(table.indexes, count);
    if (size.index_weight > 0) table.index_pages = whole(parts * size.index_pages / size.index_weight);
    table.full = !size.leaves_room && size.pages / parts >= kMinPagesOfFullTable;
  }
}

const Tables::Place* Tables::find(Oid relation) const {
  const auto found = places_.find(relation);
  return found == places_.end() ? nullptr : &found->second;
}

}  // namespace contend::postgres
