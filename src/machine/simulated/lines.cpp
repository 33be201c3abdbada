#include "machine/simulated/lines.hpp"

namespace contend::simulated {

Lines::Lines(const Arena& arena, const MachineParameters& parameters)
    : base_(arena.base()),
      size_(arena.capacity()),
      words_((parameters.total_cores() + 63) / 64),
      stride_(sizeof(Line) + words_ * sizeof(std::uint64_t)),
      sockets_(static_cast<std::uint64_t>(parameters.sockets)),
      records_(size_ / kLineSize * stride_, Mapping::Pages::huge),
      masks_(2 * words_ * parameters.total_cores()) {
  const auto cores = static_cast<unsigned>(parameters.cores);
  const auto dies = static_cast<unsigned>(parameters.dies);
  const auto total = static_cast<unsigned>(parameters.total_cores());
  for (unsigned core = 0; core < total; ++core) {
    const bool begins_die =
        core % cores == 0 || core % cores * dies / cores != (core - 1) % cores * dies / cores;
    places_.push_back({core / cores, begins_die ? core : places_.back().die_begin});
  }
  for (unsigned core = 0; core < total; ++core) {
    for (unsigned other = 0; other < total; ++other) {
      const std::uint64_t bit = std::uint64_t{1} << other % 64;
      if (between(core, other) == near) masks_[2 * words_ * core + other / 64] |= bit;
      if (between(core, other) != remote) masks_[2 * words_ * core + words_ + other / 64] |= bit;
    }
  }
}

}  // namespace contend::simulated
