// The simulator prices accesses to its arena, and a subject's memory lies anywhere. So each cache line that
// the subject touches gets a line of the arena to stand in for it. They are given out in order of first use,
// which makes a run independent of where the host has put the subject's memory.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>

#include "instrument/debug_info.hpp"
#include "instrument/simulated/plain_sharing.hpp"
#include "machine/arena.hpp"

namespace contend::instrument {

// The arena has a pair of cache lines for each one that the subject touches.
inline constexpr std::size_t kLargestArena = std::size_t{1} << 30;

class StandIns {
 public:
  using Namer = std::function<DebugInfo::Place(const void* address)>;

  // With a namer, the arena learns the name of each line and field, for the profile.
  StandIns(Arena& arena, Namer namer) : arena_(arena), namer_(std::move(namer)) {}

  // Returns null if the arena is full.
  const std::byte* of(const void* address, std::size_t size) {
    const auto at = reinterpret_cast<std::uintptr_t>(address);
    if (at / kLineSize != last_line_) {
      last_ = &lines_[at / kLineSize];
      last_line_ = at / kLineSize;
      std::byte*& line = last_->stand_in;
      if (line == nullptr && arena_.capacity() - arena_.used() < 2 * kLineSize) return nullptr;
      if (line == nullptr)
        line = &arena_.allocate(namer_ ? lasting_text(namer_(address).object) : "subject", 1, kLineSize)[0];
    }
    const std::byte* stand_in = last_->stand_in + at % kLineSize;
    if (namer_ && arena_.region_of(stand_in)->field_at(at % kLineSize) == nullptr)
      name_field(stand_in, address, size);
    return stand_in;
  }

  // Of the cache line that `of` was last called for.
  PlainSharing& last_sharing() { return last_->sharing; }

 private:
  struct Entry {
    std::byte* stand_in = nullptr;
    PlainSharing sharing;
  };

  void name_field(const std::byte* stand_in, const void* address, std::size_t size) {
    const DebugInfo::Place place = namer_(address);
    const bool is_lines_own = place.object == arena_.region_of(stand_in)->name && !place.field.empty();
    arena_.add_field(stand_in, std::min<std::size_t>(size, kLineSize - (stand_in - last_->stand_in)),
                     lasting_text(is_lines_own ? place.field : place.name()));
  }

  Arena& arena_;
  Namer namer_;
  absl::flat_hash_map<std::uintptr_t, Entry> lines_;
  std::uintptr_t last_line_ = ~std::uintptr_t{0};
  Entry* last_ = nullptr;
};

}  // namespace contend::instrument
