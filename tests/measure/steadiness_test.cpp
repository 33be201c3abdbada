#include "measure/steadiness.hpp"

#include <gtest/gtest.h>

namespace contend {
namespace {

Batches batches_of(const std::array<std::uint64_t, 8>& counts) {
  Batches batches(0, 1ms);
  std::uint64_t transactions = 0;
  for (const std::uint64_t count : counts) batches.add(transactions += count);
  return batches;
}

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

}  // namespace
}  // namespace contend
