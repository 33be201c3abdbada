// Random fractions, random rounding and the Zipfian distribution.
#pragma once

#include <algorithm>
#include <cmath>

#include "support/random.hpp"

namespace contend {

// Uniform between 0 and 1, and never either of them.
inline double random_fraction(Random& random) {
  return (static_cast<double>(random.next() >> 12) + 0.5) * 0x1p-52;
}

// Rounds down or up, so that the mean is `value`.
inline std::uint32_t round_randomly(double value, Random& random) {
  const auto whole = static_cast<std::uint32_t>(value);
  return whole == value ? whole : static_cast<std::uint32_t>(value + random_fraction(random));
}

// Draws k from [0, bound) with a probability in proportion to (k + 1) ^ -skew.
//
// It draws x from the continuous density x ^ -skew by inverting its integral, and rounds x to a rank. That
// density is convex, so its area around a rank is at least the rank's own weight. Rejecting the excess
// makes the distribution exact.
inline std::uint32_t random_zipfian(Random& random, std::uint32_t bound, double skew) {
  const double power = 1 - skew;
  const auto area = [&](double x) {
    return power == 0 ? std::log(x) : std::expm1(power * std::log(x)) / power;
  };
  const double low = area(1.5) - 1;
  const double high = area(bound + 0.5);
  for (;;) {
    const double drawn = low + random_fraction(random) * (high - low);
    const double x = std::exp(power == 0 ? drawn : std::log1p(power * drawn) / power);
    const double rank = std::clamp<double>(std::round(x), 1, bound);
    if (drawn >= area(rank + 0.5) - std::pow(rank, -skew)) return static_cast<std::uint32_t>(rank) - 1;
  }
}

}  // namespace contend
