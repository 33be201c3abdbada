#include "engine/storage/disk.hpp"

#include <algorithm>
#include <bit>

#include "support/random.hpp"

namespace contend {

Disk::Disk(Arena& arena, std::uint32_t relations, std::uint64_t changeable_rows)
    : bucket_count_(std::bit_ceil(std::clamp<std::uint64_t>(changeable_rows / 64, 1, 1 << 20))),
      buckets_(reinterpret_cast<std::atomic<Saved*>*>(arena.allocate_private(bucket_count_ * sizeof(void*)))),
      saved_(reinterpret_cast<Saved*>(arena.allocate_private(changeable_rows * sizeof(Saved)))),
      appended_(relations + 1) {}

std::atomic<Disk::Saved*>& Disk::bucket(PageId page) const {
  return buckets_[mix(page.packed()) & (bucket_count_ - 1)];
}

Disk::Saved* Disk::seek(Saved* from, PageId page) {
  while (from != nullptr && from->page != page) from = from->next;
  return from;
}

Disk::Saved* Disk::first(PageId page) const {
  return seek(bucket(page).load(std::memory_order_acquire), page);
}

Disk::Saved* Disk::next(const Saved& after, PageId page) { return seek(after.next, page); }

void Disk::save(PageId page, const PageHead& head, std::uint32_t slot, const Row& row) {
  for (Saved* saved = first(page); saved != nullptr; saved = next(*saved, page)) {
    if (saved->slot != slot) continue;
    saved->head = head;
    saved->row = row;
    return;
  }
  Saved& added = saved_[saved_count_++];
  added = {bucket(page).load(), page, slot, head, row};
  while (!bucket(page).compare_exchange_weak(added.next, &added)) {
  }
}

void Disk::add_appended(std::uint32_t relation, RowTotals totals) {
  appended_[relation].rows += totals.rows;
  appended_[relation].sum += totals.sum;
}

RowTotals Disk::totals(std::uint32_t relation) const {
  RowTotals totals{appended_[relation].rows, appended_[relation].sum};
  for (std::uint64_t i = 0; i < saved_count_; ++i) {
    if (saved_[i].page.relation != relation) continue;
    ++totals.rows;
    totals.sum += saved_[i].row.value;
  }
  return totals;
}

}  // namespace contend
