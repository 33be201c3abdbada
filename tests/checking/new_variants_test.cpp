// Variants as a user might write them, with and without a slip. No scenario knows of them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "../../variants/snapshot/cached.hpp"
#include "checker/check.hpp"
#include "engine/clock/clock.hpp"
#include "engine/lwlock/wait_queue.hpp"

namespace contend::checking {
namespace {

// In each variant below, N says what is wrong with it.
constexpr int kSound = 1;

struct SleepyState {
  SpinLock<"mutex"> mutex;
  Atomic<bool> held{"held"};
  WaitQueue queue;
};

// Treats readers as writers, spins a while, and wakes one waiter at each release.
class Sleepy final : public LWLockWithState<SleepyState> {
 public:
  static constexpr int kQueuesWithoutLooking = 2;
  static constexpr int kTestsThenSets = 3;

  Sleepy(Core& /*core*/, int slip) : slip_(slip) {}

  bool acquire(Backend& me, LockRef lock, Mode mode) override {
    for (int spins = 0; spins < 50; ++spins) {
      if (try_acquire(me, lock, mode)) return false;
      machine::pause(&state_of(lock).held);
    }
    while (!take_or_sleep(me, lock, Mode::exclusive)) {
    }
    return true;
  }

  bool try_acquire(Backend& /*me*/, LockRef lock, Mode /*mode*/) override {
    Atomic<bool>& held = state_of(lock).held;
    if (slip_ != kTestsThenSets) return !held.exchange(true);
    return !held.load(Order::acquire) && (held.exchange(true), true);
  }

  bool acquire_or_wait(Backend& me, LockRef lock) override {
    return take_or_sleep(me, lock, Mode::until_free);
  }

  void release(Backend& me, LockRef lock, Mode /*mode*/) override {
    SleepyState& state = state_of(lock);
    state.mutex.lock(me);
    state.held.store(false, Order::release);
    const WakeList woken = state.queue.take_next(me.core, WaitQueue::Readers::all);
    state.mutex.unlock();
    woken.wake(me);
  }

  std::optional<std::uint64_t> wait_for_variable(Backend& /*me*/, LockRef lock, LockVariable variable,
                                                 std::uint64_t old) override {
    for (; state_of(lock).held.load(Order::acquire); machine::yield()) {
      if (const std::uint64_t value = variable.value.load(Order::acquire); value != old) return value;
    }
    return std::nullopt;
  }

  void update_variable(Backend& /*me*/, LockRef /*lock*/, LockVariable variable,
                       std::uint64_t value) override {
    variable.value.exchange(value);
  }

  void release_and_clear(Backend& me, LockRef lock, LockVariable variable) override {
    variable.value.exchange(0);
    release(me, lock, Mode::exclusive);
  }

  bool is_at_rest(LockRef lock) const override { return !state_of(lock).held.load(Order::relaxed); }

 private:
  bool take_or_sleep(Backend& me, LockRef lock, Mode queued_as) {
    if (try_acquire(me, lock, Mode::exclusive)) return true;
    {
      const SpinGuard guard(me, state_of(lock).mutex);
      if (slip_ != kQueuesWithoutLooking && try_acquire(me, lock, Mode::exclusive)) return true;
      state_of(lock).queue.join(me, queued_as);
    }
    sleep_in_queue(me, lock);
    return false;
  }

  int slip_;
};

// Publishes xmin without the lock, and then makes sure that nothing has committed.
class Rechecking final : public CachedSnapshots {
 public:
  static constexpr int kNoFence = 2;
  static constexpr int kNoRecheck = 3;

  Rechecking(const ProcArrayState& array, int slip) : CachedSnapshots(array), slip_(slip) {}

  void take(Backend& me, Snapshot& snapshot) override {
    if (me.xid == Xid::none && me.proc.xmin.load(Order::relaxed) == Xid::none && is_current(snapshot)) {
      me.proc.xmin.store(snapshot.xmin(), Order::relaxed);
      if (slip_ != kNoFence) machine::fence(Order::full);
      if (slip_ == kNoRecheck || is_current(snapshot)) return;
      me.proc.xmin.store(Xid::none, Order::relaxed);
    }
    CachedSnapshots::take(me, snapshot);
  }

 private:
  int slip_;
};

// Has no list of free buffers: the hand finds them.
class HandOnly final : public ClockVariant {
 public:
  static constexpr int kNoLock = 2;
  static constexpr int kKeepsLock = 3;

  HandOnly(const VictimSearch& search, int slip)
      : search_(search), shared_(search.core.arena.make<Hand>("StrategyControl")), slip_(slip) {}

  Claim take_victim(Backend& me) override {
    return search_.sweep(me, [&] {
      if (slip_ != kNoLock) shared_.lock.lock(me);
      const std::uint32_t tick = shared_.hand.tick(search_.buffers.count());
      if (slip_ == kSound || (slip_ == kKeepsLock && tick > 0)) shared_.lock.unlock();
      return tick;
    });
  }

  void add_free(Backend& /*me*/, BufferId /*buffer*/) override {}
  std::uint64_t ticks() const override { return shared_.hand.ticks(search_.buffers.count()); }

 private:
  struct Hand {
    SpinLock<"hand_lock"> lock;
    LockedHand hand;
  };

  const VictimSearch& search_;
  Hand& shared_;
  int slip_;
};

const Register<Sleepy> kSleepy({.name = "sleepy", .default_parameter = kSound});
const Register<Rechecking> kRechecking({.name = "rechecking", .default_parameter = kSound});
const Register<HandOnly> kHandOnly({.name = "hand-only", .default_parameter = kSound});

// A sound variant is searched briefly. The search of a broken one ends at its finding, which must replay.
CheckReport check_new(const char* axis, const char* variant, int slip) {
  CheckRequest request{.experiment = axis, .variants = {fmt::format("{}:{}", variant, slip)}};
  if (slip == kSound) request.schedules = 1000;
  CheckReport report = check(request);
  if (!report.finding) return report;
  const std::string& command = report.finding->replay;
  request.replay = command.substr(command.rfind(' ') + 1);
  const CheckReport again = check(request);
  EXPECT_EQ(again.verdict, report.verdict);
  EXPECT_EQ(again.finding.value_or(CheckFinding{}).message, report.finding->message);
  return report;
}

TEST(NewVariants, SoundOnesPass) {
  EXPECT_EQ(check_new("lwlock", "sleepy", kSound).verdict, "ok");
  EXPECT_EQ(check_new("snapshot", "rechecking", kSound).verdict, "ok");
  EXPECT_EQ(check_new("clock", "hand-only", kSound).verdict, "ok");
}

TEST(NewVariants, ALostWakeUpIsADeadlock) {
  EXPECT_EQ(check_new("lwlock", "sleepy", Sleepy::kQueuesWithoutLooking).verdict, "deadlock");
}

TEST(NewVariants, ALockThatDoesNotExcludeIsFound) {
  EXPECT_NE(check_new("lwlock", "sleepy", Sleepy::kTestsThenSets).verdict, "ok");
}

TEST(NewVariants, AMissingRecheckOrFenceBreaksTheHorizon) {
  for (const int slip : {Rechecking::kNoFence, Rechecking::kNoRecheck}) {
    const CheckReport report = check_new("snapshot", "rechecking", slip);
    ASSERT_EQ(report.verdict, "invariant");
    EXPECT_THAT(report.finding->message, testing::HasSubstr("xmin"));
  }
}

TEST(NewVariants, ADroppedLockIsARaceOnItsField) {
  const CheckReport report = check_new("clock", "hand-only", HandOnly::kNoLock);
  ASSERT_EQ(report.verdict, "race");
  EXPECT_THAT(report.finding->message, testing::HasSubstr("StrategyControl.nextVictimBuffer"));
}

TEST(NewVariants, AForgottenUnlockNamesTheHolderInFewSteps) {
  const CheckReport report = check_new("clock", "hand-only", HandOnly::kKeepsLock);
  ASSERT_EQ(report.verdict, "deadlock");
  EXPECT_THAT(report.finding->tasks, testing::Contains(testing::Field(&CheckFinding::TaskSummary::awaits,
                                                                      testing::HasSubstr("held by"))));
  EXPECT_LT(report.finding->steps.size(), 60U);
}

}  // namespace
}  // namespace contend::checking
