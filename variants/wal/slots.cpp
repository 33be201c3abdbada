// N insertion slots, after Heikki Linnakangas's patch for PostgreSQL 9.4, where N is 8. See slotted.hpp.
//
// A slot's progress variable is read and written under the lock of the slot's queue, so even an inserter that
// never advertises takes that lock once more to clear it.
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

class Slots final : public SlottedWal<> {
 public:
  Slots(Wal& wal, int slots) : SlottedWal(wal, slots, Progress::under_queue_lock) {}
};

const Register<Slots> kSlotsVariant({.name = "slots",
                                     .summary = "reserve under a spinlock, then copy in one of N slots (9.4)",
                                     .default_parameter = 8});

}  // namespace
}  // namespace contend::ON_MACHINE
