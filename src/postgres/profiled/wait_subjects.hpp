// Asks a waiting backend which statement it runs, and which table or object it waits for.
#pragma once

#include "machine/observer.hpp"
#include "postgres/inspection/relation_names.hpp"

namespace contend::postgres {

// Puts a question mark in place of each constant, and one blank in place of comments and white space. So a
// statement has one text whatever its values, and a profile holds none of the user's data.
std::string without_constants(std::string_view sql);

class WaitSubjects {
 public:
  WaitSubjects(const Symbols& symbols, RelationNames& relations)
      : symbols_(symbols),
        relations_(relations),
        row_wait_callback_(symbols.address_of_function("XactLockTableWaitErrorCb")) {}

  // As pg_stat_activity has it, which during a commit may be the statement that has just ended.
  std::string statement(const Inspector& backend) const;

  // Empty if the wait is about no table, and is not for a lock with a key of its own.
  std::string object(LockRef awaited, const guest::Event& call, const Inspector& backend);

 private:
  std::string relation_at(std::uint64_t address, const Variable& buffers, std::uint64_t stride,
                          const Inspector& backend);
  std::string table_of_awaited_row(const Inspector& backend) const;

  const Symbols& symbols_;
  RelationNames& relations_;
  std::uint64_t row_wait_callback_;
};

}  // namespace contend::postgres
