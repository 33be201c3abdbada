#include "engine/extend/free_space_map.hpp"

namespace contend::ON_MACHINE {

// There is no use in knowing more empty pages than the pool can hold.
FreeSpaceMap::FreeSpaceMap(BufferPool& pool, RelationId relation)
    : pool_(pool),
      own_page_{relation, kOwnBlock},
      size_(std::bit_ceil(std::clamp(pool.buffers().count(), kWordBits, 4096U))),
      head_(pool.core().arena.make<Head>("FSM")),
      words_(pool.core().arena.zeroed_array<Word>("FSM.nodes", size_ / kWordBits)),
      slots_(pool.core().arena.zeroed_array<Slot>("FSM.slots", size_)) {}

void FreeSpaceMap::set_has_room(std::uint32_t slot, bool has_room) const {
  Plain<std::uint64_t>& word = words_[slot / kWordBits].has_room;
  const std::uint64_t bits = word.get();
  const std::uint64_t bit = std::uint64_t{1} << slot % kWordBits;
  if (((bits & bit) != 0) == has_room) return;
  word.set(bits ^ bit);
  head_.pages.add(has_room ? 1 : -1);
}

// The map must not be empty.
std::uint32_t FreeSpaceMap::next_with_room(std::uint32_t slot) const {
  for (;; slot = (slot / kWordBits + 1) * kWordBits % size_) {
    const std::uint64_t ahead = words_[slot / kWordBits].has_room.get() >> slot % kWordBits;
    if (ahead != 0) return slot + std::countr_zero(ahead);
  }
}

void FreeSpaceMap::add(Backend& me, std::uint32_t block) const {
  const Scope scope("RecordPageWithFreeSpace");
  const PinnedPage page(me, pool_, own_page_);
  const HeldLock content = page.lock(Mode::exclusive);
  machine::work(me.costs.page_change);
  slots_[block % size_].block.set(block);
  set_has_room(block % size_, true);
}

std::optional<std::uint32_t> FreeSpaceMap::replace(Backend& me, std::uint32_t full) const {
  const Scope scope("RecordAndGetPageWithFreeSpace");
  const PinnedPage page(me, pool_, own_page_);
  const HeldLock content = page.lock(Mode::exclusive);
  machine::work(me.costs.page_change);
  if (slots_[full % size_].block.get() == full) set_has_room(full % size_, false);
  if (head_.pages.get() == 0) return std::nullopt;
  const std::uint32_t slot = next_with_room(head_.next_slot.get());
  head_.next_slot.set((slot + 1) % size_);
  return slots_[slot].block.get();
}

}  // namespace contend::ON_MACHINE
