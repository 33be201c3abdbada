// The WAL buffers: a ring in which page p of the log lies in cell p mod W.
#pragma once

#include "engine/backend.hpp"
#include "engine/wal/record.hpp"

namespace contend::ON_MACHINE {

class WalRing {
 public:
  WalRing(Core& core, const WalGeometry& geometry);

  // The cell of the page that starts at `page`, whichever page it holds now.
  std::byte* cell(Lsn page) const { return &cells_[cell_number(page)]; }

  // This load is relaxed, so a caller that holds no lock must fence before it uses the cell.
  bool holds(Lsn page) const { return occupant_end(page) == page + geometry_.page_size(); }

  // The end of the page that is now in this page's cell. It must be written before the cell is used again.
  Lsn occupant_end(Lsn page) const { return ends_[cell_number(page)].end.load(Order::relaxed); }

  // Marks the page's cell as holding no page, before it is prepared without a lock.
  void invalidate(Lsn page) const { ends_[cell_number(page)].end.store(Lsn{}, Order::relaxed); }

  // Zeroes the cell, writes the page's header, and then publishes it.
  void prepare(Lsn page) const;

  // Finishes the record's header and copies it. `cell_for(lsn)` gives the cell of each page that it reaches.
  // Returns where it stopped.
  template <class CellFor>
  Lsn copy(Backend& me, WalRecord record, const Reservation& space, CellFor cell_for) const {
    const Scope scope("CopyXLogRecordToWAL");
    record.header.previous = space.previous;
    machine::checksum(record.crc, record.header.checksummed());
    record.header.crc = record.crc.value();
    machine::work(me.costs.wal_copy);

    Lsn at = space.start;
    std::byte* page = cell_for(at);
    std::uint32_t remaining = record.header.length;
    for (std::span<const std::byte> part : {bytes_of(record.header), record.payload, record.image}) {
      while (!part.empty()) {
        if (geometry_.inside_page(at) == 0) {
          page = cell_for(at);
          at = write_page_header(page, at, remaining);
        }
        const std::uint32_t inside = geometry_.inside_page(at);
        const std::size_t size = std::min<std::size_t>(part.size(), geometry_.page_size() - inside);
        machine::copy_to_shared(page + inside, part.first(size));
        part = part.subspan(size);
        at = at + size;
        remaining -= static_cast<std::uint32_t>(size);
      }
    }
    return at;
  }

  // The same for a segment switch. It asks for the pages that are left one at a time, so that each gets its
  // header and the caller's progress shows.
  template <class CellFor>
  void copy_switch(Backend& me, const WalRecord& record, const Reservation& space, CellFor cell_for) const {
    const Lsn last_page = geometry_.page_start(Lsn{offset_of(copy(me, record, space, cell_for)) - 1});
    const std::uint32_t size = geometry_.page_size();
    for (Lsn page = last_page + size; page < space.end; page = page + size) cell_for(page);
  }

  // Calls take(lsn, bytes) for the log from `from` to `to`, page by page.
  template <class Take>
  void read(Lsn from, Lsn to, Take take) const {
    while (from < to) {
      const Lsn page = geometry_.page_start(from);
      const Lsn end = std::min(to, page + geometry_.page_size());
      expect(holds(page), "the log was about to be written from a page that is not in the WAL buffers");
      const std::span<const std::byte> bytes(cell(page) + geometry_.inside_page(from), end - from);
      machine::read_range(bytes);
      take(from, bytes);
      from = end;
    }
  }

 private:
  struct CellEnd {
    Atomic<Lsn> end{"end"};
  };

  std::size_t cell_number(Lsn page) const { return geometry_.page_number(page) % cells_.size(); }

  // Returns the LSN that follows it.
  Lsn write_page_header(std::byte* page_cell, Lsn page, std::uint32_t remaining) const;

  const WalGeometry& geometry_;
  Strided<CellEnd> ends_;
  Strided<std::byte> cells_;
};

}  // namespace contend::ON_MACHINE
