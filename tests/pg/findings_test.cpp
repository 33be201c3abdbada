#include "commands/pg/findings.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "view/server_tables.hpp"
#include "result/statistics.hpp"

namespace contend::postgres {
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
  Result result;
  for (const int idle : {0, 500, 2000}) {
    const std::string setting = std::to_string(idle);
    add_drifting_point(result, "old idle=" + setting, 40000 + 3.4 * idle).settings["idle"] = setting;
    add_drifting_point(result, "new idle=" + setting, 40000).settings["idle"] = setting;
  }
  result.points.back().runs[3].tps = 100;
  result.points.front().runs[5].tps.reset();
  add_findings(result);
  const Json& costs = result.extra["idle_cost"];
  ASSERT_EQ(costs.size(), 2);
  EXPECT_EQ(costs[0]["series"], "new");
  EXPECT_NEAR(costs[0]["latency_ns"]["slope"].get<double>(), 0, 1e-6);
  EXPECT_NEAR(costs[1]["latency_ns"]["slope"].get<double>(), 3.4, 1e-6);
  EXPECT_NEAR(costs[1]["server_cpu_ns"]["slope"].get<double>(), 1.7, 1e-6);
}

TEST(Findings, OneNumberOfIdleConnectionsHasNoSlope) {
  Result result;
  add_drifting_point(result, "old", 40000).settings["idle"] = "500";
  add_findings(result);
  EXPECT_FALSE(result.extra.contains("idle_cost"));
}

TEST(Findings, OnlyADifferenceLargerThanTheControlsIsBeyondTheFloor) {
  Result result;
  add_drifting_point(result, "master", 40000);
  add_drifting_point(result, "same", 39000);
  add_drifting_point(result, "faster", 35000);
  add_drifting_point(result, "control", 41500);
  add_findings(result);
  EXPECT_NEAR(result.extra["control"]["floors"][0]["floor"].get<double>(), 0.03, 0.005);
  ASSERT_EQ(result.extra["control"]["beyond"].size(), 1);
  EXPECT_EQ(result.extra["control"]["beyond"][0]["column"], "faster");
}

TEST(Findings, ABuildThatFailedIsNotSaidToBeWithinTheFloor) {
  Result result;
  result.add_note("From elsewhere.");
  add_drifting_point(result, "master", 40000);
  add_drifting_point(result, "patched", 40000) = {
      .column = "patched", .clients = 1, .runs = {{.failure = "crashed"}}};
  add_drifting_point(result, "control", 41500);
  add_findings(result);
  EXPECT_THAT(result.notes(),
              testing::ElementsAre("From elsewhere.", testing::StartsWith("The control's floor"),
                                   "Could not be judged, for lack of sound runs: patched (clients: 1)."));
  remove_findings(result);
  EXPECT_EQ(result.extra, Json({{"notes", {"From elsewhere."}}}));
}

TEST(Findings, WaitEventsAreSharesOfAllSamplesOfSoundRuns) {
  Result result{.origin = "postgres"};
  std::vector<contend::Run>& runs = add_drifting_point(result, "master", 40000).runs;
  runs[0].extra["wait_samples"] = {{"CPU", 1}};
  runs[1].extra["wait_samples"] = {{"CPU", 1}, {"LWLock:WALWrite", 6}};
  runs[2] = {.failure = "crashed", .extra = {{"wait_samples", {{"CPU", 100}}}}};
  add_findings(result);
  EXPECT_EQ(cost_table(result).rows[0].back(), "LWLock:WALWrite 75%, CPU 25%");
}

}  // namespace
}  // namespace contend::postgres
