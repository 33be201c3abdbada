// Names tables, indexes and their pages, from the caches of a backend that has used them.
#pragma once

#include <set>

#include "postgres/inspection/variable.hpp"

namespace contend::postgres {

class RelationNames {
 public:
  explicit RelationNames(const Symbols& symbols) : symbols_(symbols) {}

  // "pgbench_accounts", or "relation 16384" and "file 16384" if no backend that was asked has it.
  std::string of_oid(std::uint64_t oid, const Inspector& backend);
  std::string of_file(std::uint64_t file_number, const Inspector& backend);
  bool knows_file(std::uint64_t file_number, const Inspector& backend);

  // The file whose page the buffer holds now. Any process will do.
  std::uint64_t file_in_buffer(std::uint64_t buffer, const Inspector& process) const;

  // Such as "root of pgbench_accounts_pkey" or "block 3 of pgbench_branches".
  std::string page_in_buffer(std::uint64_t buffer, const Inspector& backend);

 private:
  struct Relation {
    std::string name;
    bool is_btree = false;
  };

  Relation find(std::map<std::uint64_t, Relation>& known, std::uint64_t key, const Inspector& backend);
  void read_catalog_caches(const Inspector& backend);
  void read_relation_cache(const Inspector& backend);
  Variable tag_of(std::uint64_t buffer, const Inspector& backend) const;

  const Symbols& symbols_;
  std::map<std::uint64_t, Relation> by_oid_;
  std::map<std::uint64_t, Relation> by_file_;
  std::set<std::pair<int, std::uint64_t>> asked_;  // the process, and the number that was sought
};

}  // namespace contend::postgres
