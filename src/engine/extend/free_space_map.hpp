// A table's free space map: the pages that may have room. It is only a hint, so an inserter checks the page.
//
// The map is one page of the buffer pool, and is used under that page's content lock. It knows at most 4096
// pages, about as many as one of PostgreSQL's leaf pages, and forgets a page when a later one needs its slot.
#pragma once

#include <optional>

#include "engine/retag/buffer_pool.hpp"

namespace contend::ON_MACHINE {

class FreeSpaceMap {
 public:
  // The map's own page has this block number in its table, which is beyond the end of any table.
  static constexpr std::uint32_t kOwnBlock = ~0U - 1;

  FreeSpaceMap(BufferPool& pool, RelationId relation);

  void add(Backend& me, std::uint32_t block) const;

  // Forgets `full`, if the map has that block, and returns a page with room. Successive calls go round all
  // such pages, which spreads the inserters over them.
  std::optional<std::uint32_t> replace(Backend& me, std::uint32_t full) const;
  std::optional<std::uint32_t> search(Backend& me) const { return replace(me, kOwnBlock); }

 private:
  static constexpr std::uint32_t kWordBits = 64;

  struct Head {
    Plain<std::uint32_t> pages{"pages"};
    Plain<std::uint32_t> next_slot{"fp_next_slot"};
  };

  struct Word {
    Plain<std::uint64_t> has_room{"fp_nodes"};  // a bit for each slot
  };

  struct Slot {
    Plain<std::uint32_t> block{"block"};
  };

  void set_has_room(std::uint32_t slot, bool has_room) const;
  std::uint32_t next_with_room(std::uint32_t slot) const;

  BufferPool& pool_;
  PageId own_page_;
  std::uint32_t size_;
  Head& head_;
  Strided<Word> words_;
  Strided<Slot> slots_;
};

}  // namespace contend::ON_MACHINE
