// `lockfree-reserve`, with each page prepared before anyone needs it. slotted.hpp has the rest.
//
// Under load the WAL writer falls behind, and the first inserter to reach a page has to zero it. All who
// follow queue for WALBufMapping with their slots held, and are woken one by one to learn that the page is
// there. So:
//
//  1. Insert the record, and release the slot.
//  2. If the record has reached a new page, prepare the next few, unless that would mean waiting.
//
// One record in each page does step 2, so it is seldom contended, and it holds up no flush. Whoever finds a
// page missing all the same prepares it as before. The price: nothing now keeps inserters from crowding the
// reservation, so over the spinlock of `slots` the same steps can lose.
#include "note_reserver.hpp"
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

// Enough to last while one backend that is preparing them is slow.
constexpr std::uint64_t kPagesAhead = 8;

class EarlyPages final : public SlottedWal<NoteReserver> {
 public:
  EarlyPages(Wal& wal, int slots) : SlottedWal(wal, slots, Progress::atomic), geometry_(wal.geometry) {}

  std::optional<Reservation> insert(Backend& me, const WalRecord& record) override {
    const std::optional<Reservation> space = SlottedWal::insert(me, record);
    if (space && geometry_.page_start(space->end) > space->start)
      try_to_prepare_through(me, space->end + kPagesAhead * geometry_.page_size());
    return space;
  }

 private:
  const WalGeometry& geometry_;
};

const Register<EarlyPages> kEarlyPagesVariant(
    {.name = "early-pages",
     .summary = "lockfree-reserve, preparing pages before they are reached",
     .default_parameter = 64});

}  // namespace
}  // namespace contend::ON_MACHINE
