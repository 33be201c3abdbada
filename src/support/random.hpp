// Randomness that is the same on every host, which the standard library's distributions are not.
#pragma once

#include <cstdint>
#include <utility>

namespace contend {

// The SplitMix64 finalizer: every input bit affects every output bit.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31);
}

class Random {
 public:
  // Different streams of one seed are unrelated.
  constexpr explicit Random(std::uint64_t seed = 0, std::uint64_t stream = 0)
      : state_(mix(mix(seed + kStep) + stream)) {}

  constexpr std::uint64_t next() { return mix(state_ += kStep); }

  // Uniform in [0, bound).
  constexpr std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(next()) * bound >> 64);
  }

  template <class Container>
  void shuffle(Container& items) {
    for (auto left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15U;
  std::uint64_t state_;
};

}  // namespace contend
