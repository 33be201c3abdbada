#pragma once

#include <algorithm>

#include "machine/checking/schedule.hpp"

namespace contend::checking {

// For each task, how many of its atomic operations happened before. Most runs have four tasks or fewer, so
// the operations take the number of groups of four that are in use. The other groups stay zero.
struct VectorClock {
  using Group [[gnu::vector_size(16)]] = std::int32_t;

  std::int32_t barrier = 0;  // the number of the last hardware barrier that happened before
  std::array<Group, kMaxTasks / 4> groups{};

  std::int32_t operator[](unsigned task) const { return groups[task / 4][task % 4]; }
  void tick(unsigned task) { groups[task / 4] -= Group{0, 1, 2, 3} == static_cast<std::int32_t>(task % 4); }

  void assign(const VectorClock& other, int used) {
    barrier = other.barrier;
    groups[0] = other.groups[0];
    if (used > 1) [[unlikely]]
      std::copy_n(other.groups.begin(), used, groups.begin());
  }

  void join(const VectorClock& other, int used) {
    barrier = std::max(barrier, other.barrier);
    int i = 0;
    do groups[i] = groups[i] > other.groups[i] ? groups[i] : other.groups[i];
    while (++i < used);
  }
};

inline constexpr VectorClock kStartOfRun{};

}  // namespace contend::checking
