// The data files. Only what differs from a generated page is stored, so scale 1000 needs no 15 GB.
//
// Threads may use different pages at once. The buffer pool allows one I/O on a page at a time.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/storage/page.hpp"
#include "machine/arena.hpp"

namespace contend {

class Disk {
 public:
  Disk(Arena& arena, std::uint32_t relations, std::uint64_t changeable_rows);

  void save(PageId page, const PageHead& head, std::uint32_t slot, const Row& row);
  void add_appended(std::uint32_t relation, RowTotals totals);

  // Calls visit(head, slot, row) for each saved row. A page's rows are saved together, with one head.
  template <class Visit>
  void load(PageId page, Visit visit) const {
    for (const Saved* saved = first(page); saved != nullptr; saved = next(*saved, page)) {
      visit(saved->head, saved->slot, saved->row);
    }
  }

  // At rest: returns the count and the sum of the changed and the appended rows.
  RowTotals totals(std::uint32_t relation) const;

 private:
  struct Saved {
    Saved* next;
    PageId page;
    std::uint32_t slot;
    PageHead head;
    Row row;
  };

  struct Appended {
    std::atomic<std::uint64_t> rows;
    std::atomic<std::int64_t> sum;
  };

  std::atomic<Saved*>& bucket(PageId page) const;
  Saved* first(PageId page) const;
  static Saved* next(const Saved& after, PageId page);
  static Saved* seek(Saved* from, PageId page);

  std::uint64_t bucket_count_;
  std::atomic<Saved*>* buckets_;
  Saved* saved_;
  std::atomic<std::uint64_t> saved_count_{0};
  std::vector<Appended> appended_;
};

}  // namespace contend
