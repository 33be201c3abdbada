// `slots-atomic`, reserving space with one fetch-and-add in place of the spinlock. See slotted.hpp.
//
// The sum tells an inserter where it starts, and a note from its predecessor gives the link to the previous
// record; note_reserver.hpp has the steps. No spinlock is left for inserters to crowd, so many slots are safe
// to have. The price: two more cache lines for each record.
//
// This follows the design that Zhiguo Zhou and Yura Sokolov posted to pgsql-hackers in 2025.
#include "note_reserver.hpp"
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

class LockfreeReserve final : public SlottedWal<NoteReserver> {
 public:
  LockfreeReserve(Wal& wal, int slots) : SlottedWal(wal, slots, Progress::atomic) {}
};

const Register<LockfreeReserve> kLockfreeReserveVariant(
    {.name = "lockfree-reserve",
     .summary = "slots-atomic, reserving by one fetch-and-add",
     .default_parameter = 8});

}  // namespace
}  // namespace contend::ON_MACHINE
