// Retags a victim while holding one mapping partition lock at a time: Yura Sokolov's patch of 2022.
//
//  1. Under the old partition's lock: confirm that ours is the only pin, clear the tag, drop the entry.
//  2. Under the new partition's lock: add the entry and set the tag. Nobody else can find the buffer yet, so
//     one atomic OR marks the tag valid, without the header lock.
//
// Between the steps the buffer has no entry, so no lookup finds it, and it is pinned, so no sweep takes it. A
// client asleep in step 2 therefore blocks nobody. The price: when another client loads the same page first,
// the old page has been evicted for nothing.
#include "engine/retag/buffer_pool.hpp"

namespace contend::ON_MACHINE {
namespace {

class OneLock final : public RetagVariant {
 public:
  explicit OneLock(BufferPool& pool) : pool_(pool) {}

  BufferId install(Backend& me, const PageKey& wanted) override {
    for (;;) {
      const Victim victim = pool_.clean_victim(me);

      HeldLock partition(me, victim.page ? pool_.partition_lock(*victim.page) : LWLock(), Mode::exclusive);
      if (!pool_.retag_if_unused(me, victim.buffer, std::nullopt)) {
        pool_.buffers().unpin(me, victim.buffer);
        continue;
      }
      if (victim.page) pool_.unmap(me, *victim.page);

      partition.switch_to(pool_.partition_lock(wanted));
      if (const std::optional<BufferId> rival = pool_.map(me, wanted, victim.buffer)) {
        pool_.give_back(me, victim.buffer);
        pool_.buffers().pin(me, *rival);
        return *rival;
      }
      pool_.tag_without_header_lock(me, victim.buffer, wanted);
      return victim.buffer;
    }
  }

 private:
  BufferPool& pool_;
};

const Register<OneLock> kOneLockVariant({.name = "one-lock",
                                         .summary = "holds one partition at a time (2022 patch)"});

}  // namespace
}  // namespace contend::ON_MACHINE
