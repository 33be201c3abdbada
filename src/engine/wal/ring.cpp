#include "engine/wal/ring.hpp"

namespace contend::ON_MACHINE {

WalRing::WalRing(Core& core, const WalGeometry& geometry)
    : geometry_(geometry),
      ends_(core.arena.array<CellEnd>("xlblocks", core.config.wal.ring_pages)),
      cells_(core.arena.allocate("WAL buffers", core.config.wal.ring_pages, geometry.page_size())) {
  machine::zero({&cells_[0], cells_.size() * cells_.stride()});  // so that no run pays for the first touch
}

void WalRing::prepare(Lsn page) const {
  machine::zero({cell(page), geometry_.page_size()});
  write_page_header(cell(page), page, 0);
  machine::fence(Order::release);
  ends_[cell_number(page)].end.store(page + geometry_.page_size(), Order::relaxed);
}

Lsn WalRing::write_page_header(std::byte* page_cell, Lsn page, std::uint32_t remaining) const {
  const WalPageHeader header = geometry_.page_header(page, remaining);
  machine::copy_to_shared(page_cell, bytes_of(header, geometry_.header_size(page)));
  return page + geometry_.header_size(page);
}

}  // namespace contend::ON_MACHINE
