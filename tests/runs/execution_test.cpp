#include "runs/execution.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <set>

#include "runs/merge.hpp"
#include "support/random.hpp"
#include "support/scratch.hpp"

namespace contend {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Its figures depend on the planned run alone, as a simulated machine's do.
class MadeUpRunner : public Runner {
 public:
  Run run(const PlannedRun& planned) override {
    const std::lock_guard lock(mutex_);
    if (order.size() == stop_after) stop();
    order.push_back(planned.column.name);
    if (planned.column.name == failing && planned.repeat == 0) return {.failure = "a pin was left"};
    return {.tps = 1000.0 * planned.clients +
                   static_cast<double>(mix(planned.seed + planned.column.name.size()) % 1000) / 7};
  }

  std::vector<std::string> order;
  std::string failing;
  std::size_t stop_after = SIZE_MAX;
  void (*stop)() = [] { throw Interrupted(); };

 private:
  std::mutex mutex_;
};

Plan made_up_plan(int repeats = 4) {
  return {.experiment = "e",
          .origin = "simulated",
          .columns = cross_with_settings({{"a"}, {"bb"}}, {"scale=1"}),
          .clients = {1, 2, 4},
          .repeats = repeats,
          .provenance = {.build = ContendBuild{.id = "1"}}};
}

Result swept(const Plan& plan, Execution execution, MadeUpRunner&& runner = {}) {
  execution.quiet = true;
  return execute(plan, runner, execution);
}

TEST(Plan, CrossesContendersWithListedSettings) {
  const auto columns =
      cross_with_settings({{"a", "", {}, {{"work", "1us"}}}, {"b"}}, {"scale=5", "pool=1MB,2MB"});
  ASSERT_EQ(columns.size(), 4U);
  EXPECT_EQ(columns[3].name, "b pool=2MB");
  EXPECT_EQ(columns[3].baseline, "a pool=2MB");
  EXPECT_EQ(columns[2].baseline, "");
  EXPECT_EQ(columns[2].settings, (Choices{{"pool", "2MB"}, {"scale", "5"}, {"work", "1us"}}));
  EXPECT_EQ(cross_with_settings({{"a"}}, {"idle=0,9"})[1].baseline, "a idle=0");
  EXPECT_EQ(cross_with_settings({{"a"}, {"a"}}, {})[1].name, "a #2");
  for (const char* bad : {"scale", "=1", "scale=", "scale=1,1"})
    EXPECT_THROW(cross_with_settings({{"a"}}, {bad}), InputError);
}

TEST(Execution, InterleavesColumnsInShuffledOrder) {
  MadeUpRunner runner;
  execute(made_up_plan(), runner, {.quiet = true});
  std::set<std::string> leaders;
  for (std::size_t i = 0; i < runner.order.size(); i += 2) {
    EXPECT_NE(runner.order[i], runner.order[i + 1]);
    leaders.insert(runner.order[i]);
  }
  EXPECT_THAT(leaders, ElementsAre("a", "bb"));
}

TEST(Execution, JobsAndShardsLeaveTheBytesAlone) {
  const Plan plan = made_up_plan();
  const std::string whole = to_json_text(swept(plan, {}));
  EXPECT_EQ(to_json_text(swept(plan, {.jobs = 5})), whole);
  for (const int count : {2, 5, 20}) {
    std::vector<NamedResult> shards;
    for (int shard = count; shard >= 1; --shard) {
      shards.push_back(
          {"f", parse_result(to_json_text(swept(plan, {.shard = shard, .shards = count})), "f")});
    }
    EXPECT_EQ(to_json_text(merge_shards(shards).result), whole);
    shards.pop_back();
    EXPECT_THAT(merge_shards(shards).gaps, HasSubstr("from shard 1/" + std::to_string(count) + ":"));
  }
}

TEST(Execution, AFailedRunVoidsAnEnginesPointButNotAServers) {
  for (const char* origin : {"native", "postgres"}) {
    Plan plan = made_up_plan();
    plan.origin = origin;
    MadeUpRunner runner;
    runner.failing = "bb";
    const Result result = execute(plan, runner, {.quiet = true});
    EXPECT_TRUE(has_failed_runs(result));
    EXPECT_TRUE(result.find("a", 1)->tps);
    EXPECT_EQ(result.find("bb", 1)->tps.has_value(), plan.origin == "postgres");
  }
}

// Returns how many runs the resumed sweep made.
std::size_t resume_to_the_end(const Plan& plan, const Scratch& scratch) {
  MadeUpRunner runner;
  execute(plan, runner, {.out = scratch.path("r"), .resume = true, .quiet = true});
  EXPECT_EQ(scratch.read("r"), to_json_text(swept(plan, {})));
  EXPECT_EQ(scratch.file_count(), 1);
  return runner.order.size();
}

TEST(Execution, ResumesWhereItWasInterrupted) {
  const Scratch scratch;
  MadeUpRunner runner;
  runner.stop_after = 7;
  EXPECT_THAT(
      message_of<Error>([&] { execute(made_up_plan(), runner, {.out = scratch.path("r"), .quiet = true}); }),
      HasSubstr("--resume"));
  EXPECT_EQ(read_result(scratch.path("r")).missing_runs, 24U - 7);
  EXPECT_EQ(resume_to_the_end(made_up_plan(), scratch), 24U - 7);
}

TEST(Execution, AKillLosesNoFinishedRunEvenFromTheJournal) {
  const Scratch scratch;
  const Plan plan = made_up_plan(50);
  MadeUpRunner runner;
  runner.stop_after = 250;
  runner.stop = [] { raise(SIGKILL); };
  EXPECT_EXIT(execute(plan, runner, {.out = scratch.path("r"), .quiet = true}),
              testing::KilledBySignal(SIGKILL), "");
  scratch.write("r.journal",
                scratch.read("r.journal") + R"({"column": "a", "clients": 1, "run": {"repeat": 49, "tp)");
  EXPECT_EQ(resume_to_the_end(plan, scratch), 50U);
}

TEST(Execution, RefusesToMixPlansOrBuilds) {
  const Scratch scratch;
  const Execution resuming{.out = scratch.path("r"), .resume = true};
  const Result first = swept(made_up_plan(), resuming);
  Plan other = made_up_plan();
  other.columns = cross_with_settings({{"a"}, {"bb"}}, {"scale=2"});
  EXPECT_THAT(message_of([&] { swept(other, resuming); }), HasSubstr("settings.scale is \"1\", not \"2\""));
  EXPECT_THAT(message_of([&] {
                merge_shards({{"x", first}, {"y", swept(other, {})}});
              }),
              HasSubstr("another plan"));
  other = made_up_plan();
  other.provenance.build->id = "2";
  EXPECT_THAT(message_of([&] { swept(other, resuming); }), HasSubstr("another build"));
  EXPECT_THAT(message_of([&] { swept(other, {.out = resuming.out}); }), HasSubstr("--force"));
  EXPECT_EQ(scratch.read("r"), to_json_text(first));
}

}  // namespace
}  // namespace contend
