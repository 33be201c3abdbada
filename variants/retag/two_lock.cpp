// Retags a victim while holding the mapping partition locks of both pages: PostgreSQL up to 15.
//
//  1. Lock both partitions, the lower first, so that two backends going opposite ways cannot deadlock.
//  2. Add the new entry. Confirm that ours is the only pin, and swap the tag. Drop the old entry.
//
// Nobody can see the buffer between its two pages, and when another client loads the same page first, the
// victim keeps its old one. The price: a client asleep on the second lock still holds the first, so waits
// chain across partitions and stall plain lookups too.
#include "engine/retag/buffer_pool.hpp"

namespace contend::ON_MACHINE {
namespace {

// Locks the partitions of two pages, the lower first.
struct BothPartitions {
  BothPartitions(Backend& me, const BufferPool& pool, const PageKey& old_page, const PageKey& new_page)
      : old(me, LWLock(), Mode::exclusive), wanted(me, LWLock(), Mode::exclusive) {
    const std::uint32_t from = pool.partition_of(old_page);
    const std::uint32_t to = pool.partition_of(new_page);
    if (from < to || (from > to && fault("BUF-1"))) old.switch_to(pool.partition_lock(old_page));
    wanted.switch_to(pool.partition_lock(new_page));
    if (from > to) old.switch_to(pool.partition_lock(old_page));
  }

  HeldLock old;  // holds nothing if both pages are in one partition
  HeldLock wanted;
};

class TwoLock final : public RetagVariant {
 public:
  explicit TwoLock(BufferPool& pool) : pool_(pool) {}

  BufferId install(Backend& me, const PageKey& wanted) override {
    for (;;) {
      const Victim victim = pool_.clean_victim(me);
      BothPartitions partitions(me, pool_, victim.page.value_or(wanted), wanted);

      if (const std::optional<BufferId> rival = pool_.map(me, wanted, victim.buffer)) {
        pool_.buffers().unpin(me, victim.buffer);
        partitions.old.release();
        pool_.buffers().pin(me, *rival);
        return *rival;
      }
      if (!pool_.retag_if_unused(me, victim.buffer, wanted)) {
        pool_.unmap(me, wanted);
        pool_.buffers().unpin(me, victim.buffer);
        continue;
      }
      if (victim.page) pool_.unmap(me, *victim.page);
      partitions.old.release();
      return victim.buffer;
    }
  }

 private:
  BufferPool& pool_;
};

const Register<TwoLock> kTwoLockVariant(
    {.name = "two-lock", .summary = "holds the old and the new partition together (up to 15)"});

}  // namespace
}  // namespace contend::ON_MACHINE
