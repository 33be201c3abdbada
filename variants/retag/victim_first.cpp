// Frees a victim completely before looking at the new page's partition: what PostgreSQL 16 released.
//
//  1. If the victim has a page, under that partition's lock: confirm that ours is the only pin, clear the
//     tag, drop the entry.
//  2. Under the new partition's lock: add the entry, and set the tag under the header lock.
//
// It is `one-lock` without the short cuts: the old partition is released even if it is also the new one. That
// makes getting a victim a step of its own, which PostgreSQL uses to extend relations without holding locks.
#include "engine/retag/buffer_pool.hpp"

namespace contend::ON_MACHINE {
namespace {

class VictimFirst final : public RetagVariant {
 public:
  explicit VictimFirst(BufferPool& pool) : pool_(pool) {}

  BufferId install(Backend& me, const PageKey& wanted) override {
    const BufferId victim = untagged_victim(me);
    const HeldLock partition(me, pool_.partition_lock(wanted), Mode::exclusive);
    if (const std::optional<BufferId> rival = pool_.map(me, wanted, victim)) {
      pool_.give_back(me, victim);
      pool_.buffers().pin(me, *rival);
      return *rival;
    }
    pool_.tag_under_header_lock(me, victim, wanted);
    return victim;
  }

 private:
  BufferId untagged_victim(Backend& me) {
    for (;;) {
      const Victim victim = pool_.clean_victim(me);
      if (!victim.page) return victim.buffer;
      const HeldLock partition(me, pool_.partition_lock(*victim.page), Mode::exclusive);
      if (pool_.retag_if_unused(me, victim.buffer, std::nullopt)) {
        pool_.unmap(me, *victim.page);
        return victim.buffer;
      }
      pool_.buffers().unpin(me, victim.buffer);
    }
  }

  BufferPool& pool_;
};

const Register<VictimFirst> kVictimFirstVariant(
    {.name = "victim-first", .summary = "frees the victim, then locks the new partition (16)"});

}  // namespace
}  // namespace contend::ON_MACHINE
