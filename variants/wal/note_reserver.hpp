// Reserving WAL space with one fetch-and-add, where PostgreSQL takes a spinlock.
//
// The spinlock exists for the link to the previous record: the sum tells an inserter where it starts, but not
// where its predecessor did. So each leaves a note for its successor, in a small hash table:
//
//  1. Add the record's size to the reserved end.
//  2. File that size under the position at which the record ends.
//  3. Take out the note that is filed under our own start, once it is there.
//
// Step 2 must never wait, so it passes over cells that are taken. A ring with a cell for each turn is
// simpler, but an inserter that has backed off in step 3 then stops the next lap, whose back-off is longer
// still, until nothing moves. Every note but the last is for the holder of a slot, so the table cannot fill.
// An inserter that loses its CPU before step 2 still stops its successor.
#pragma once

#include "engine/wal/wal.hpp"

namespace contend::ON_MACHINE {

class NoteReserver {
 public:
  NoteReserver(Wal& wal, std::size_t slots)
      : end_(wal.core.arena.make<End>("XLogCtlInsert").position),
        cells_(wal.core.arena.array<Cell>("PrevLinks", std::bit_ceil(4 * slots))) {
    end_.store(wal.geometry.first_position(), Order::relaxed);
    file_note(wal.geometry.first_position(), 0);
  }

  InsertPosition::Span reserve(Backend& me, std::uint64_t size) {
    const std::uint64_t start = end_.fetch_add(size);
    file_note(start + size, size);
    for (std::optional<SpinDelay> delay;; delay->wait()) {
      if (const std::optional<std::uint64_t> before = take_note(start))
        return {start, start + size, *before == 0 ? 0 : start - *before};
      if (!delay) delay.emplace(me, LockRef{"WALPrevLink", &cell_of(start, 0).note});
    }
  }

  // Acquiring, so that a flusher which sees a reservation also sees its slot held.
  std::uint64_t current(Backend& /*me*/) const { return end_.load(Order::acquire); }

 private:
  // A note has a size of up to 64 MB above a position's low bits, which span more than any WAL buffers.
  static constexpr std::uint64_t kPositions = std::uint64_t{1} << 38;

  struct End {
    Atomic<std::uint64_t> position{"CurrBytePos"};
  };

  struct alignas(kLineSize) Cell {
    Atomic<std::uint64_t> note{"note"};      // 0: none
    Atomic<std::uint32_t> passed{"passed"};  // by notes that lie further on; a search ends at 0
  };

  Cell& cell_of(std::uint64_t position, std::size_t step) const {
    return cells_[(mix(position) + step) & (cells_.size() - 1)];
  }

  void file_note(std::uint64_t end, std::uint64_t size) const {
    for (std::size_t step = 0;; ++step) {
      std::uint64_t none = 0;
      if (cell_of(end, step).note.compare_exchange(none, size * kPositions + end % kPositions)) return;
      cell_of(end, step).passed.fetch_add(1);
    }
  }

  // Returns the size of the record that ends there.
  std::optional<std::uint64_t> take_note(std::uint64_t end) const {
    for (std::size_t step = 0; step < cells_.size(); ++step) {
      Cell& cell = cell_of(end, step);
      const bool is_last = cell.passed.load(Order::relaxed) == 0;  // first, since a spinner watches the note
      if (const std::uint64_t note = cell.note.load(Order::relaxed);
          note != 0 && note % kPositions == end % kPositions) {
        cell.note.store(0, Order::relaxed);
        while (step > 0) cell_of(end, --step).passed.fetch_sub(1);
        return note / kPositions;
      }
      if (is_last) break;
    }
    return std::nullopt;
  }

  Atomic<std::uint64_t>& end_;
  Strided<Cell> cells_;
};

}  // namespace contend::ON_MACHINE
