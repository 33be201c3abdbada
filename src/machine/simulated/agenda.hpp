// Each CPU's next event, in a tournament tree: finding the earliest is one load, and changing one takes a
// logarithmic number of steps without a branch. Ties go to the lower number.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "machine/simulated/timing.hpp"

namespace contend::simulated {

class Agenda {
 public:
  static constexpr int kNumberBits = 11;
  static constexpr Ticks kNever = (Ticks{1} << (63 - kNumberBits)) - 1;  // three days

  explicit Agenda(std::size_t entries)
      : leaves_(std::bit_ceil(entries)), tree_(2 * leaves_, kNever << kNumberBits) {}

  void set(std::size_t entry, Ticks time) {
    std::int64_t* const tree = tree_.data();
    std::int64_t key = time << kNumberBits | static_cast<std::int64_t>(entry);
    std::size_t node = leaves_ + entry;
    for (tree[node] = key; node > 1; node /= 2) tree[node / 2] = key = std::min(key, tree[node ^ 1]);
  }

  std::size_t first() const { return tree_[1] & ((1 << kNumberBits) - 1); }
  Ticks first_time() const { return tree_[1] >> kNumberBits; }
  Ticks time(std::size_t entry) const { return tree_[leaves_ + entry] >> kNumberBits; }

 private:
  std::size_t leaves_;
  std::vector<std::int64_t> tree_;
};

}  // namespace contend::simulated
