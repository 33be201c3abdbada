// One free list under one spinlock: PostgreSQL up to 9.5.
//
// Every entry can always be used. The price: inserts and deletes in different partitions, which the partition
// locks were meant to keep apart, all meet on this spinlock.
#include "spinlocked_lists.hpp"

namespace contend::ON_MACHINE {
namespace {

class Single final : public SpinlockedLists {
 public:
  explicit Single(EntryStore& store) : SpinlockedLists(store, 1) {}
};

const Register<Single> kSingleVariant({.name = "single",
                                       .summary = "one list under one spinlock (up to 9.5)"});

}  // namespace
}  // namespace contend::ON_MACHINE
