// A free list for each partition: the patch of early 2016.
//
// The partition lock already keeps everybody else away from the home list, so its spinlock is contended only
// by borrowers. The price: the spinlock must still be taken, for their sake.
#include "spinlocked_lists.hpp"

namespace contend::ON_MACHINE {
namespace {

class PerPartition final : public SpinlockedLists {
 public:
  explicit PerPartition(EntryStore& store) : SpinlockedLists(store, store.shape.partitions) {}
};

const Register<PerPartition> kPerPartitionVariant(
    {.name = "per-partition",
     .summary = "a list for each partition, with spinlocks and borrowing (2016 patch)"});

}  // namespace
}  // namespace contend::ON_MACHINE
