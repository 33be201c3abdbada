// The relations behind one table of a described workload, and what a step does to them.
//
// A partition holds a range of keys. Of a table's indexes only the first has pages: the others are locked,
// and their reads and entries go to the first. Inserted rows go to pages of their own, which no step reads.
#pragma once

#include "engine/common/workload_description.hpp"
#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {

class DescribedTable {
 public:
  DescribedTable(Schema& schema, const std::string& name, const TableDescription& description,
                 bool implicit_locks);

  // Call this for every step on the table, before any key is drawn. Each client's own rows are then enough
  // for the widest of them, and lie in one partition.
  void make_room_for(const Step& step);
  // How many clients can have rows of their own.
  std::uint32_t most_owners() const {
    return layout_.rows / own_rows_ * static_cast<std::uint32_t>(partitions_.size());
  }

  // A step whose keys are `same` as an earlier one's draws uniform ones, if it is repeated.
  std::uint32_t draw_key(const Step& step, Random& random, int client) const;

  // The key of the first row that the step uses, when it is given `key`.
  std::uint32_t first_key(const Step& step, std::uint32_t key) const {
    return key - key % layout_.rows + first_row(step, key);
  }

  // Takes the step's relation locks, which lie in the partitions from that of `key` onwards.
  void lock(Session& session, const Step& step, std::uint32_t key) const;
  void execute(Session& session, const Step& step, std::uint32_t key) const;

  // Adds the pages that `execute` would read.
  void sample_pages(const Step& step, std::uint32_t key, Random& random, std::vector<PageId>& pages) const;

  // Upper bounds on the relations that `lock` locks: in one call, and in any number of calls with one mode.
  std::uint32_t most_locks(const Step& step) const;
  std::uint32_t relations() const { return (description_.indexes + 1) * (description_.partitions + 1); }

  // The step's mode, as a position in kLockModeNames.
  static std::size_t mode_of(const Step& step);

 private:
  struct Partition {
    const Table* table;
    const AppendTable* inserted;  // null if no step inserts
  };

  // Calls visit(table, key, index pages, heap pages) for each partition that the step reads.
  template <class Visit>
  void for_reads(const Step& step, std::uint32_t key, Random& random, Visit visit) const;
  std::uint32_t first_partition(std::uint32_t key, std::uint32_t count) const;
  std::uint32_t first_row(const Step& step, std::uint32_t key) const;
  std::uint32_t rows_of(const Step& step) const { return std::min(step.rows, layout_.rows); }
  void change_rows(Session& session, const Step& step, std::uint32_t key) const;

  const TableDescription& description_;
  TableDescription::Layout layout_;
  bool implicit_locks_;
  std::uint32_t own_rows_ = 1;         // of each client
  RelationId parent_ = 0;              // its indexes follow it, as they follow each partition's heap
  std::vector<Partition> partitions_;  // a table without partitions is its own only one
};

}  // namespace contend::ON_MACHINE
