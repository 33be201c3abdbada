// The recorder and the summary, on a clock that the test moves.
#include <gtest/gtest.h>

#include "profiler/summary.hpp"

namespace contend::profiler {
namespace {

class RecorderTest : public testing::Test {
 protected:
  RecorderTest() : times(1), client(recorders.emplace_back(with_clock(), times[0], 0, 100)) {}

  const Recording& with_clock() {
    recording.clock = [this] { return now; };
    return recording;
  }

  void pass(Duration time, Duration queued = 0ns) { now = {now.time + time, now.waited_for_cpu + queued}; }

  void wait(Wait kind, LockRef lock, Duration time, Duration queued = 0ns) {
    client.wait_began(kind, lock);
    pass(time, queued);
    client.wait_ended();
  }

  Profile finish(std::optional<HostTimes> host = {}) {
    recording.window.close(now.time);
    Profile profile;
    summarize(recorders, times, host, profile);
    return profile;
  }

  Instant now{1ms, 0ns};
  Recording recording;
  std::deque<LockTimes> times;
  std::deque<Recorder> recorders;
  Recorder& client;
  std::array<int, 3> words{};
  const LockRef first{"Mapping", &words[0]};
  const LockRef second{"Mapping", &words[1]};
  const LockRef spinlock{"spinlock", &words[2]};
};

TEST_F(RecorderTest, EachStateGetsItsOwnTime) {
  recording.window.open(now.time);
  client.enter_scope("outer");
  pass(10us);
  client.wait_began(Wait::spinning, spinlock);
  pass(5us);
  wait(Wait::asleep, spinlock, 35us, 15us);
  client.wait_ended();
  wait(Wait::io, {"device", this}, 20us);
  client.leave_scope();
  wait(Wait::for_client, {"ClientRead", this}, 30us);

  const Profile profile = finish();
  const Shares expected{{0.10, 0.05, 0.20, 0.15, 0.20, 0.30}};
  for (const State state : kStates) EXPECT_NEAR(profile.time[state], expected[state], 1e-9) << key_of(state);
  ASSERT_EQ(profile.locks.size(), 1);
  EXPECT_EQ(profile.locks[0].waits, 1);
  EXPECT_EQ(profile.locks[0].spin_delays, 1);
  EXPECT_EQ(profile.locks[0].wait.longest, 40us);
  EXPECT_EQ(profile.calls.children[0].name, "outer");
  EXPECT_NEAR(profile.calls.children[0].total().lost(), 0.25, 1e-9);
}

TEST_F(RecorderTest, OnlyTheWindowCounts) {
  client.lock_acquired(spinlock);
  client.lock_released(spinlock);
  client.wait_began(Wait::asleep, first);
  pass(1s);
  recording.window.open(now.time);
  pass(10us);
  client.wait_ended();
  client.wait_began(Wait::io, second);
  pass(30us);
  recording.window.close(now.time);
  pass(1s);
  client.wait_ended();

  Profile profile;
  summarize(recorders, times, {}, profile);
  EXPECT_NEAR(profile.time[State::asleep], 0.25, 1e-9);
  ASSERT_EQ(profile.locks.size(), 1);
  EXPECT_EQ(profile.locks[0].name, "Mapping");
}

TEST_F(RecorderTest, ASleepIsChargedToTheLocksThatAreHeld) {
  recording.window.open(now.time);
  client.lock_acquired(first);
  wait(Wait::asleep, second, 25us);
  client.lock_acquired(second);
  client.lock_released(first);  // not in the order of a stack
  client.lock_released(second);
  wait(Wait::asleep, first, 75us);

  const Profile profile = finish();
  ASSERT_EQ(profile.nested.size(), 1);
  EXPECT_EQ(profile.nested[0].sleeps, 1);
  EXPECT_NEAR(profile.nested[0].share, 0.25, 1e-9);
  EXPECT_EQ(profile.locks[0].acquisitions, 2);
  EXPECT_EQ(profile.locks[0].hold.longest, 25us);
}

TEST_F(RecorderTest, MoreThanItHasRoomForLosesNoTime) {
  const std::vector<std::string> names(2 * ClientTree::kMaxNodes, "scope");
  recording.window.open(now.time);
  for (const std::string& name : names) {
    client.enter_scope(name.c_str());
    client.lock_acquired({name.c_str(), &name});
    pass(1us);
  }
  for (const std::string& name : names) {
    client.lock_released({name.c_str(), &name});
    client.leave_scope();
  }
  wait(Wait::asleep, first, names.size() * 1us);
  EXPECT_NEAR(finish().time[State::asleep], 0.5, 1e-9);
  EXPECT_LE(client.slices().size(), 100);
}

TEST_F(RecorderTest, SamplesFindWhereTheTimeGoesWithFewReadingsOfTheClock) {
  constexpr int kTransactions = 200000;
  int readings = 0;
  recording.exact = false;
  recording.longest_run = 1ms;
  recording.clock = [&] {
    ++readings;
    pass(50ns);
    return now;
  };
  Recorder& sampled = recorders.emplace_back(recording, times[0], 1, 0);
  recording.window.open(now.time);
  for (int i = 0; i < kTransactions; ++i) {
    for (const auto& [name, time] : {std::pair{"long", 300ns}, std::pair{"short", 100ns}}) {
      sampled.enter_scope(name);
      sampled.lock_acquired(first);
      pass(time);
      sampled.lock_released(first);
      sampled.leave_scope();
    }
  }

  const Profile profile = finish(HostTimes{.elapsed = 2s, .on_cpu = 1s});
  EXPECT_LT(readings, kTransactions / 20);
  EXPECT_NEAR(profile.time[State::cpu], 0.5, 1e-9);
  EXPECT_EQ(profile.calls.children[0].name, "long");
  EXPECT_NEAR(profile.calls.children[0].self[State::running], 0.375, 0.03);
  EXPECT_EQ(profile.locks[0].acquisitions, 2 * kTransactions);
  EXPECT_NEAR(profile.locks[0].hold.p90.count(), 300, 30);
}

}  // namespace
}  // namespace contend::profiler
