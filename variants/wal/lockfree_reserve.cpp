// Reserves space with one fetch-and-add, where `slots-atomic` takes a spinlock. slotted.hpp has the rest.
//
// The spinlock exists for the link to the previous record: the sum tells an inserter where it starts, but not
// where its predecessor did. So the same addition also draws a ticket, and the links pass through a ring:
//
//  1. Add the record's size and one ticket to the shared word.
//  2. Put our start into the next ticket's cell, once that is empty.
//  3. Take our predecessor's start from our own cell, once it is there, and mark the cell empty for the next
//  lap.
//
// Each step waits only for earlier tickets, so there is no cycle. A cell names the ticket that it serves, or
// an inserter a lap ahead could fill it out of turn. The price: two more lines for each record, and an
// inserter that loses its CPU before step 2 still stops its successor, though not everybody.
#include "slotted.hpp"

namespace contend::ON_MACHINE {
namespace {

class TicketReserver {
 public:
  TicketReserver(Wal& wal, std::size_t slots)
      : end_(wal.core.arena.make<Word>("XLogCtlInsert").value),
        links_(wal.core.arena.array<Word>("PrevLinks", std::min<std::size_t>(std::bit_ceil(2 * slots), 1024),
                                          kLineSize)) {
    end_.store(wal.geometry.first_position(), Order::relaxed);
    for (std::uint64_t ticket = 1; ticket < links_.size(); ++ticket)
      link_of(ticket).store(pack(ticket, kEmpty), Order::relaxed);
  }

  InsertPosition::Span reserve(Backend& me, std::uint64_t size) {
    const std::uint64_t drawn = end_.fetch_add(pack(1, size));
    const std::uint64_t ticket = drawn >> kPositionBits;
    const std::uint64_t start = drawn & kEmpty;

    await(me, ticket + 1, true);
    link_of(ticket + 1).store(pack(ticket + 1, start), Order::relaxed);
    const std::uint64_t previous = await(me, ticket, false);
    link_of(ticket).store(pack(ticket + links_.size(), kEmpty), Order::relaxed);
    return {start, start + size, previous};
  }

  // Acquiring, so that a flusher which sees a reservation also sees its slot held.
  std::uint64_t current(Backend& /*me*/) const { return end_.load(Order::acquire) & kEmpty; }

 private:
  // A ticket in the upper bits, which wraps, and a position in the lower: 256 TB of log.
  static constexpr int kPositionBits = 48;
  static constexpr std::uint64_t kEmpty = (std::uint64_t{1} << kPositionBits) - 1;

  struct Word {
    Atomic<std::uint64_t> value{"ticket_and_position"};
  };

  static std::uint64_t pack(std::uint64_t ticket, std::uint64_t position) {
    return ticket << kPositionBits | position;
  }
  Atomic<std::uint64_t>& link_of(std::uint64_t ticket) const {
    return links_[ticket & (links_.size() - 1)].value;
  }

  // Until the cell is this ticket's, and empty or not. Returns its position.
  std::uint64_t await(Backend& me, std::uint64_t ticket, bool empty) const {
    const Atomic<std::uint64_t>& link = link_of(ticket);
    for (std::optional<SpinDelay> delay;; delay->wait()) {
      const std::uint64_t word = link.load(Order::relaxed);
      const std::uint64_t position = word & kEmpty;
      if (word == pack(ticket, position) && (position == kEmpty) == empty) return position;
      if (!delay) delay.emplace(me, LockRef{"WALPrevLink", &link});
    }
  }

  Atomic<std::uint64_t>& end_;
  Strided<Word> links_;
};

class LockfreeReserve final : public SlottedWal<TicketReserver> {
 public:
  LockfreeReserve(Wal& wal, int slots) : SlottedWal(wal, slots, Progress::atomic) {}
};

const Register<LockfreeReserve> registration({.name = "lockfree-reserve",
                                              .summary = "slots-atomic, reserving by one fetch-and-add",
                                              .default_parameter = 8});

}  // namespace
}  // namespace contend::ON_MACHINE
