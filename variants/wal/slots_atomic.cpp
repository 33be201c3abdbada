// N insertion slots whose progress variable is a plain atomic: PostgreSQL 17. slotted.hpp has the protocol.
//
// Clearing the variable is one exchange, and a flusher reads it with a load, where `slots` takes the lock of
// the slot's queue for both. The exchange is a full fence, so a watcher that joins the queue after it sees
// the value.
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

class SlotsAtomic final : public SlottedWal<> {
 public:
  SlotsAtomic(Wal& wal, int slots) : SlottedWal(wal, slots, Progress::atomic) {}
};

const Register<SlotsAtomic> registration(
    {.name = "slots-atomic",
     .summary = "slots, with the progress variable as a plain atomic (17)",
     .default_parameter = 8});

}  // namespace
}  // namespace contend::ON_MACHINE
