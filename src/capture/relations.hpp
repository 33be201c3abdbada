// The server's relations, and the tables of a workload file that they make up.
#pragma once

#include "capture/sampling.hpp"
#include "engine/common/workload_description.hpp"

namespace contend::postgres {

struct Relation {
  std::string name;
  char kind;       // pg_class.relkind
  Oid table = 0;   // of an index
  Oid parent = 0;  // of a partition or an inheriting table
  double rows = 0;
  double pages = 0;
  bool leaves_room = false;  // its fillfactor is below 100
};

// Adds the relations that were created after initdb. A relation that is already in the map keeps the larger
// of its two sizes.
void read_relations(Connection& session, std::map<Oid, Relation>& relations);

// Groups relations into the tables of a workload file. Each table includes its partitions, at any depth,
// and all their indexes.
class Tables {
 public:
  enum class Role { table, index, partition, partition_index };

  struct Place {
    std::size_t table;  // among `descriptions`
    Role role;
    Oid heap;  // the relation itself, or the one that it indexes
  };

  // Includes only the tables that the samples use. A partition whose parent is never locked becomes a
  // table of its own.
  Tables(const std::map<Oid, Relation>& relations, const std::vector<Samples>& samples);

  // Null for a relation that no longer exists.
  const Place* find(Oid relation) const;

  std::vector<TableDescription> descriptions;
  std::set<std::size_t> sequences;

 private:
  std::map<Oid, Place> places_;
};

}  // namespace contend::postgres
