#include "result/findings.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "view/result_tables.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

// Ten runs of one client whose transactions take `nanoseconds`, on a host that slows by 5% with each repeat.
Point& add_drifting_point(Result& result, const std::string& column, double nanoseconds) {
  Point point{.column = column, .clients = 1};
  if (column == "control") point.variants["role"] = "control";
  for (int repeat = 0; repeat < 10; ++repeat) {
    const double time = nanoseconds + 2000 * repeat;
    Run& run = point.runs.emplace_back(Run{.repeat = repeat, .tps = 1e9 / time});
    run.details.per_transaction["server_cpu_us"] = time / 2000;
  }
  summarize(point, Stat::median);
  result.columns.push_back(column);
  return result.points.emplace_back(point);
}

TEST(Findings, TheSlopeOfIdleConnectionsSurvivesDriftAndAnOutlier) {
  Result result{.origin = "postgres"};
  for (const int idle : {0, 500, 2000}) {
    const std::string setting = std::to_string(idle);
    add_drifting_point(result, "old idle=" + setting, 40000 + 3.4 * idle).settings["idle"] = setting;
    add_drifting_point(result, "new idle=" + setting, 40000).settings["idle"] = setting;
  }
  result.points.back().runs[3].tps = 100;
  result.points.front().runs[5].tps.reset();
  const std::vector<IdleCost> costs = idle_costs(result);
  ASSERT_EQ(costs.size(), 2);
  EXPECT_EQ(costs[0].series, "new");
  EXPECT_NEAR(costs[0].latency_ns.value, 0, 1e-6);
  EXPECT_NEAR(costs[1].latency_ns.value, 3.4, 1e-6);
  EXPECT_NEAR(costs[1].server_cpu_ns.value, 1.7, 1e-6);
}

TEST(Findings, OneNumberOfIdleConnectionsHasNoSlope) {
  Result result{.origin = "postgres"};
  add_drifting_point(result, "old", 40000).settings["idle"] = "500";
  EXPECT_TRUE(idle_costs(result).empty());
}

TEST(Findings, OnlyADifferenceLargerThanTheControlsIsBeyondTheFloor) {
  Result result{.origin = "postgres"};
  add_drifting_point(result, "master", 40000);
  add_drifting_point(result, "same", 39000);
  add_drifting_point(result, "faster", 35000);
  add_drifting_point(result, "control", 41500);
  const ResultRatios ratios(result);
  EXPECT_NEAR(ratios.floors().at(1), 0.03, 0.005);
  EXPECT_THAT(control_findings(result, ratios).beyond_floor, testing::ElementsAre(result.find("faster", 1)));
  EXPECT_TRUE(ratios.of(*result.find("same", 1))->is_decided_by_floor);
}

TEST(Findings, ABuildThatFailedIsNotSaidToBeWithinTheFloor) {
  Result result{.origin = "postgres"};
  result.add_note("From elsewhere.");
  add_drifting_point(result, "master", 40000);
  add_drifting_point(result, "patched", 40000) = {
      .column = "patched", .clients = 1, .runs = {{.failure = "crashed"}}};
  add_drifting_point(result, "control", 41500);
  EXPECT_THAT(
      notes_on(result),
      testing::IsSupersetOf(
          {"From elsewhere.", "Could not be judged, because too few runs succeeded: patched (clients: 1)."}));
  EXPECT_THAT(notes_on(result), testing::Not(testing::Contains("No difference is beyond the floor.")));
}

TEST(Findings, WaitEventsAreSharesOfAllSamplesOfSuccessfulRuns) {
  Result result{.origin = "postgres"};
  std::vector<contend::Run>& runs = add_drifting_point(result, "master", 40000).runs;
  runs[0].wait_samples.emplace() = {{"CPU", 1}};
  runs[1].wait_samples.emplace() = {{"CPU", 1}, {"LWLock:WALWrite", 6}};
  runs[2] = {.failure = "crashed", .wait_samples = runs[0].wait_samples};
  EXPECT_EQ(cost_table(result).rows[0].back(), "LWLock:WALWrite 75%, CPU 25%");
}

}  // namespace
}  // namespace contend
