#include "support/distributions.hpp"

#include <gtest/gtest.h>

#include <array>

namespace contend {
namespace {

TEST(Distributions, ZipfianKeysHaveTheirWeights) {
  constexpr int kDraws = 100000;
  for (const double skew : {0.0, 0.5, 0.99, 1.0, 2.5, 10.0}) {
    Random random(1);
    std::array<double, 20> drawn{};
    for (int i = 0; i < kDraws; ++i) ++drawn.at(random_zipfian(random, drawn.size(), skew));
    double total = 0;
    for (std::size_t rank = 1; rank <= drawn.size(); ++rank) total += std::pow(rank, -skew);
    for (std::size_t rank = 1; rank <= drawn.size(); ++rank) {
      const double expected = kDraws * std::pow(rank, -skew) / total;
      EXPECT_NEAR(drawn[rank - 1], expected, 4 * std::sqrt(expected) + 1)
          << "skew " << skew << ", rank " << rank;
    }
  }
}

TEST(Distributions, RandomRoundingKeepsTheMean) {
  Random random(1);
  double sum = 0;
  for (int i = 0; i < 10000; ++i) sum += round_randomly(2.3, random);
  EXPECT_NEAR(sum, 23000, 200);
  EXPECT_EQ(round_randomly(7, random), 7U);
}

}  // namespace
}  // namespace contend
