// Retags a victim while holding the mapping partition locks of both pages: PostgreSQL up to 15.
//
//  1. Lock both partitions, the lower first, so that two backends going opposite ways cannot deadlock.
//  2. Add the new entry. Confirm that ours is the only pin, and swap the tag. Drop the old entry.
//
// Nobody can see the buffer between its two pages, and when another client loads the same page first, the
// victim keeps its old one. The price: a client asleep on the second lock still holds the first, so waits
// chain across partitions and stall plain lookups too.
#include "engine/buffers/buffer_pool.hpp"

namespace contend::ON_MACHINE {
namespace {

class TwoLock final : public RetagVariant {
 public:
  explicit TwoLock(BufferPool& pool) : pool_(pool) {}

  BufferId install(Backend& me, const PageKey& wanted) override {
    for (;;) {
      const Victim victim = pool_.clean_victim(me);
      const PageKey& old = victim.page ? *victim.page : wanted;
      const bool old_first = pool_.partition_of(old) < pool_.partition_of(wanted) || fault("BUF-1");
      const LWLock other =
          pool_.partition_of(old) == pool_.partition_of(wanted) ? LWLock() : pool_.partition_lock(old);

      HeldLock old_partition(me, old_first ? other : LWLock(), Mode::exclusive);
      const HeldLock new_partition(me, pool_.partition_lock(wanted), Mode::exclusive);
      old_partition.switch_to(other);

      if (const std::optional<BufferId> rival = pool_.map(me, wanted, victim.buffer)) {
        pool_.buffers().unpin(me, victim.buffer);
        old_partition.release();
        pool_.buffers().pin(me, *rival);
        return *rival;
      }
      if (!pool_.retag_if_unused(me, victim.buffer, wanted)) {
        pool_.unmap(me, wanted);
        pool_.buffers().unpin(me, victim.buffer);
        continue;
      }
      if (victim.page) pool_.unmap(me, *victim.page);
      old_partition.release();
      return victim.buffer;
    }
  }

 private:
  BufferPool& pool_;
};

const Register<TwoLock> registration({.name = "two-lock",
                                      .summary = "holds the old and the new partition together (up to 15)"});

}  // namespace
}  // namespace contend::ON_MACHINE
