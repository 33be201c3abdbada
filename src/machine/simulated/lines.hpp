// Which cores have each cache line of the arena, and how far it must travel to another.
#pragma once

#include <utility>
#include <vector>

#include "machine/arena.hpp"
#include "machine/simulated/timing.hpp"

namespace contend::simulated {

// All zeroes is a cache line that was never touched. A bit for each core that has it follows in memory.
struct Line {
  Ticks leaves_at;        // until when those who have it may use it, though another core wants it
  std::uint32_t touched;  // in coarse time
  std::uint16_t last_task;
  std::uint16_t last_writer;  // a task, plus 1
  std::uint16_t owner;        // the one core that may write it, plus 1
  std::uint16_t receiver;     // the CPU to which it is on its way, plus 1; that CPU leads its queue
  std::uint8_t sharers;       // counts no further than 255
  std::uint8_t version;       // changes with each write
  std::uint8_t heat;          // see ordering.hpp
  bool watched : 1;           // a task is spinning until it changes
  bool dirty : 1;             // its owner has written it

  std::uint64_t* cores() { return reinterpret_cast<std::uint64_t*>(this + 1); }
  const std::uint64_t* cores() const { return reinterpret_cast<const std::uint64_t*>(this + 1); }

  bool is_at(unsigned core) const { return (cores()[core / 64] >> core % 64 & 1) != 0; }
  bool is_owned_by(unsigned core) const { return owner == core + 1; }

  bool allows(unsigned core, bool writes) const { return writes ? is_owned_by(core) : is_at(core); }

  bool was_written_by_another(int task) const {
    return last_writer != 0 && last_writer != static_cast<std::uint16_t>(task + 1);
  }

  void change(int task) {
    last_writer = static_cast<std::uint16_t>(task + 1);
    ++version;
    dirty = true;
  }
};
static_assert(sizeof(Line) == 24);

class Lines {
 public:
  Lines(const Arena& arena, const MachineParameters& parameters);

  bool covers(const void* address) const { return offset_of(address) < size_; }
  Line& of(const void* address) const { return at(offset_of(address) / kLineSize); }
  Line& after(Line& line) const {
    return *reinterpret_cast<Line*>(reinterpret_cast<std::byte*>(&line) + stride_);
  }

  // How many cache lines the range touches.
  std::size_t spanned(const void* address, std::size_t size) const {
    return (offset_of(address) + size + kLineSize - 1) / kLineSize - offset_of(address) / kLineSize;
  }

  Distance between(unsigned core, unsigned other) const {
    if (places_[core].socket != places_[other].socket) return remote;
    return places_[core].die_begin == places_[other].die_begin ? near : far;
  }

  // A reader is served by the nearest copy, and a writer must hear from the farthest.
  Distance to_read(const Line& line, unsigned core) const {
    if (line.sharers == 0) return to_memory(line, core);
    if (meets(line, die_mask(core), 0)) return near;
    return meets(line, socket_mask(core), 0) ? far : remote;
  }

  Distance to_write(const Line& line, unsigned core) const {
    if (line.sharers == 0) return to_memory(line, core);
    if (meets(line, socket_mask(core), ~0ULL)) return remote;
    return meets(line, die_mask(core), ~0ULL) ? far : near;
  }

  Distance to_reach(const Line& line, unsigned core, bool writes) const {
    return writes ? to_write(line, core) : to_read(line, core);
  }

  void evict(Line& line) const {
    line.cores()[0] = 0;
    for (std::size_t word = 1; word < words_; ++word) line.cores()[word] = 0;
    line.owner = 0;
    line.sharers = 0;
    line.dirty = false;
  }

  // A reader that finds nobody else there may write without asking.
  static void share(Line& line, unsigned core) {
    if (line.is_at(core)) return;
    line.cores()[core / 64] |= std::uint64_t{1} << core % 64;
    line.owner = line.sharers == 0 ? core + 1 : 0;
    line.dirty = false;
    line.sharers += line.sharers < 255 ? 1 : 0;
  }

  void own(Line& line, unsigned core) const {
    evict(line);
    line.cores()[core / 64] = std::uint64_t{1} << core % 64;
    line.owner = core + 1;
    line.sharers = 1;
  }

 private:
  struct Place {
    unsigned socket;
    unsigned die_begin;  // its first core
  };

  std::size_t offset_of(const void* address) const { return static_cast<const std::byte*>(address) - base_; }
  Line& at(std::size_t index) const { return *reinterpret_cast<Line*>(records_.data() + index * stride_); }
  const std::uint64_t* die_mask(unsigned core) const { return &masks_[2 * words_ * core]; }
  const std::uint64_t* socket_mask(unsigned core) const { return die_mask(core) + words_; }

  // Whether a core of the mask has the cache line; with `invert` all ones, whether one outside it has.
  bool meets(const Line& line, const std::uint64_t* mask, std::uint64_t invert) const {
    std::uint64_t common = line.cores()[0] & (mask[0] ^ invert);
    for (std::size_t word = 1; word < words_; ++word) common |= line.cores()[word] & (mask[word] ^ invert);
    return common != 0;
  }

  // Shared memory is spread evenly over the sockets.
  Distance to_memory(const Line& line, unsigned core) const {
    const auto offset =
        static_cast<std::uint32_t>(reinterpret_cast<const std::byte*>(&line) - records_.data());
    const std::uint64_t home = std::uint64_t{offset * 0x9E3779B1U} * sockets_ >> 32;
    return home == places_[core].socket ? from_memory : from_remote_memory;
  }

  const std::byte* base_;
  std::size_t size_;
  std::size_t words_;
  std::size_t stride_;
  std::uint64_t sockets_;
  Mapping records_;
  std::vector<Place> places_;
  std::vector<std::uint64_t> masks_;
};

}  // namespace contend::simulated
