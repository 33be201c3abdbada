#include "measure/steadiness.hpp"

#include <gtest/gtest.h>

namespace contend {
namespace {

Batches batches_of(const std::vector<std::uint64_t>& counts) { return Batches(counts); }

TEST(Batches, ATrendOrAStepIsDrift) {
  EXPECT_TRUE(batches_of({1000, 1015, 1030, 1045, 1060, 1075, 1090, 1105}).drifts());
  EXPECT_TRUE(batches_of({1000, 1000, 1000, 1000, 940, 940, 940, 940}).drifts());
}

TEST(Batches, TheSameDifferenceAmidScatterIsNotDrift) {
  const Batches batches = batches_of({1060, 940, 1060, 940, 1120, 1000, 1120, 1000});
  EXPECT_NEAR(batches.drift(), 0.058, 0.001);
  EXPECT_FALSE(batches.drifts());
  EXPECT_FALSE(batches.swings());
}

TEST(Batches, MuchScatterLeavesTheMeanUnknown) {
  EXPECT_TRUE(batches_of({1200, 800, 1200, 800, 1200, 800, 1200, 800}).swings());
}

TEST(Batches, TheLastStepCountsWhateverTheirNumber) {
  for (std::size_t steps = Batches::kMinCount; steps < 48; ++steps) {
    std::vector<std::uint64_t> counts(steps, 100);
    EXPECT_EQ(Batches(counts).margin(), 0) << steps;
    counts.back() = 1000;
    EXPECT_TRUE(Batches(counts).swings()) << steps;
  }
}

}  // namespace
}  // namespace contend
