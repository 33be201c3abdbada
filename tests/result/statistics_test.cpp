#include "result/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "support/random.hpp"
#include "view/comparison.hpp"

namespace contend {
namespace {

struct Noise {
  int repeats;
  double jitter;        // of each run
  double drift = 0;     // shared by the runs of one repeat
  double outliers = 0;  // the share of runs that lose 20% to 70%
};

constexpr Noise kNoisyHost{20, 0.04, 0.08, 0.1};

class MadeUpRuns {
 public:
  std::pair<Point, Point> pair(const Noise& noise, double ratio) {
    Point baseline{"a", 1};
    Point candidate{"b", 1};
    for (int repeat = 0; repeat < noise.repeats; ++repeat) {
      const double level = 1e5 * std::exp(noise.drift * normal());
      baseline.runs.push_back({.repeat = repeat, .tps = disturbed(level, noise)});
      candidate.runs.push_back({.repeat = repeat, .tps = disturbed(level * ratio, noise)});
    }
    summarize(baseline, Stat::median);
    summarize(candidate, Stat::median);
    return {baseline, candidate};
  }

  double share_called_different(const Noise& noise, double ratio, bool paired) {
    constexpr int kRows = 2000;
    int different = 0;
    for (int row = 0; row < kRows; ++row) {
      const auto [baseline, candidate] = pair(noise, ratio);
      const Ratio found = *ratio_of(candidate, baseline, paired);
      EXPECT_EQ(found.value, *candidate.tps / *baseline.tps);
      EXPECT_TRUE(found.interval->low <= found.value && found.value <= found.interval->high);
      different += found.differs_by(0) ? 1 : 0;
    }
    std::printf("%d repeats, ratio %.2f, %s: %.1f%% different\n", noise.repeats, ratio,
                paired ? "paired" : "unpaired", 100.0 * different / kRows);
    return static_cast<double>(different) / kRows;
  }

 private:
  double uniform() { return (static_cast<double>(random_.below(1 << 30)) + 0.5) / (1 << 30); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  double disturbed(double level, const Noise& noise) {
    level *= std::exp(noise.jitter * normal());
    return uniform() < noise.outliers ? level * (0.3 + 0.5 * uniform()) : level;
  }

  Random random_{1};
};

TEST(Statistics, Estimators) {
  const std::vector<double> figures{4, 1, 9, 2};
  EXPECT_EQ(estimate(figures, parse_stat("median")), 3);
  EXPECT_EQ(estimate(figures, parse_stat("mean")), 4);
  EXPECT_EQ(estimate(figures, parse_stat("best")), 9);
  EXPECT_EQ(estimate(figures, parse_stat("second-best")), 4);
  EXPECT_EQ(estimate({7}, Stat::second_best), 7);
}

TEST(Statistics, IntervalsMatchTheTextbook) {
  EXPECT_FALSE(confidence_interval({5}, Stat::mean));
  EXPECT_NEAR(confidence_interval({9, 10, 11}, Stat::mean)->high, 10 + 4.3027 / std::sqrt(3), 1e-4);
  const Interval ranks = *confidence_interval({1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, Stat::median);
  EXPECT_EQ(ranks.low, 2);
  EXPECT_EQ(ranks.high, 9);
}

TEST(Statistics, AVariantSeldomDiffersFromItself) {
  MadeUpRuns runs;
  for (const Noise& noise :
       {Noise{2, 0.002}, Noise{3, 0.002}, Noise{5, 0.04, 0.08, 0.1}, Noise{10, 0.04}, kNoisyHost}) {
    EXPECT_LT(runs.share_called_different(noise, 1, true), 0.065);
    EXPECT_LT(runs.share_called_different(noise, 1, false), 0.065);
  }
}

TEST(Statistics, ASlowdownOfATenthIsFound) {
  MadeUpRuns runs;
  EXPECT_GT(runs.share_called_different(kNoisyHost, 0.9, true), 0.8);
  EXPECT_GT(runs.share_called_different({30, 0.04, 0.08, 0.1}, 0.9, true), 0.9);
  EXPECT_GT(runs.share_called_different({20, 0.04}, 0.9, true), 0.99);
  EXPECT_GT(runs.share_called_different({2, 0.002}, 0.9, true), 0.99);
}

TEST(Statistics, AGateOverManyRowsSeldomFailsByChance) {
  MadeUpRuns runs;
  int failures = 0;
  for (int sweep = 0; sweep < 200; ++sweep) {
    Result result{.origin = "native", .columns = {"a", "b"}};
    for (int clients = 1; clients <= 20; ++clients) {
      auto [baseline, candidate] = runs.pair({5, 0.1}, 1);
      baseline.clients = candidate.clients = clients;
      result.points.insert(result.points.end(), {baseline, candidate});
    }
    failures += compare({{"f", result}}, {.fail_below = 1}).regressions().empty() ? 0 : 1;
  }
  EXPECT_LE(failures, 10);
}

TEST(Statistics, OneRunOrOneTransactionProvesNothing) {
  const contend::Run hundred{.tps = 100, .transactions = 100};
  const contend::Run one_more{.tps = 101, .transactions = 101};
  Point baseline{.tps = 100, .runs = {hundred}};
  Point candidate{.tps = 101, .runs = {one_more}};
  EXPECT_FALSE(ratio_of(candidate, baseline, true)->interval);
  baseline.runs.emplace_back(hundred).repeat = 1;
  candidate.runs.emplace_back(one_more).repeat = 1;
  EXPECT_FALSE(ratio_of(candidate, baseline, true)->differs_by(0));
}

TEST(Statistics, DetailsStayExactAndIgnoreFailedRuns) {
  const Details details{.per_transaction = {{"snapshots", 0.1}}, .counters = {{"cycles", std::nullopt}}};
  Point point{.runs = std::vector<contend::Run>(3, {.tps = 1, .details = details})};
  point.runs.push_back({.failure = "audit", .details = {.per_transaction = {{"snapshots", 9}}}});
  summarize(point, Stat::median);
  EXPECT_EQ(point.details.per_transaction, details.per_transaction);
  EXPECT_EQ(point.details.counters, details.counters);
}

}  // namespace
}  // namespace contend
