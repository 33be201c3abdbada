// N insertion slots, with three more things read as atomics: PostgreSQL 17. slotted.hpp has the protocol.
//
//  1. A slot's progress variable is cleared with one exchange and read with a load, where `slots` takes the
//     lock of the slot's queue for both. The exchange is a full fence, so a watcher that joins the queue
//     after it sees the value.
//  2. The written and flushed positions are read without info_lck, so a backend whose record another has
//     flushed takes no spinlock to learn that.
//  3. A flusher that has visited the slots raises a shared mark to the point below which all is copied. The
//     next one visits no slot if the mark covers its request. That is safe because what is copied stays so.
//
// The price: one more cache line that every flusher reads and writes.
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

class SlotsAtomic final : public SlottedWal<> {
 public:
  SlotsAtomic(Wal& wal, int slots) : SlottedWal(wal, slots, Progress::atomic) {}
};

const Register<SlotsAtomic> kSlotsAtomicVariant(
    {.name = "slots-atomic",
     .summary = "slots, with atomic progress and positions, and a mark of finished insertions (17)",
     .default_parameter = 8});

}  // namespace
}  // namespace contend::ON_MACHINE
