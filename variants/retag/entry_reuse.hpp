// `one-lock`, with the victim's hash entry carried over to its new page: the 2022 patch's second half.
//
// With the partition locks out of the way, the next hot spot is the free lists: the delete gives an entry to
// one, and the insert takes an entry from another. Here the entry stays in the backend's hands between the
// two, so neither spinlock is taken. The price: the lists' counts need an atomic correction.
#pragma once

#include "engine/retag/buffer_pool.hpp"

namespace contend::ON_MACHINE {

class EntryReuse : public RetagVariant {
 public:
  explicit EntryReuse(BufferPool& pool) : pool_(pool) {}

  BufferId install(Backend& me, const PageKey& wanted) override {
    Victim victim = pool_.clean_victim(me);
    HeldLock partition(me, LWLock(), Mode::exclusive);
    while (victim.page) {
      partition.switch_to(pool_.partition_lock(*victim.page));
      if (pool_.retag_if_unused(me, victim.buffer, std::nullopt)) break;
      partition.release();
      pool_.buffers().unpin(me, victim.buffer);
      victim = pool_.clean_victim(me);
    }
    const UnlinkedEntry entry = victim.page ? pool_.unmap_keeping_entry(*victim.page) : UnlinkedEntry();

    partition.switch_to(pool_.partition_lock(wanted));
    if (const std::optional<BufferId> rival = pool_.map(me, wanted, victim.buffer, entry)) {
      pool_.give_back(me, victim.buffer);
      pool_.buffers().pin(me, *rival);
      return *rival;
    }
    pool_.tag_without_header_lock(me, victim.buffer, wanted);
    return victim.buffer;
  }

 protected:
  BufferPool& pool_;
};

}  // namespace contend::ON_MACHINE
