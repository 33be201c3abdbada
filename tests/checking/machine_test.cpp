// Litmus tests of the checking machine: what the memory model must allow and forbid, and how waits end.
#include <gmock/gmock.h>

#include <set>

#include "checker/engine_executor.hpp"

namespace contend::checking {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Shared {
  Atomic<int> x{"x"};
  Atomic<int> y{"y"};
  Plain<int> data{"data"};
  std::array<std::byte, 16> bytes{};
};

// The tasks' results, in order.
using Results = std::vector<int>;
using Program = std::vector<std::function<int(Shared&)>>;

struct Explored {
  Outcome outcome;
  std::set<Results> results;
  std::uint64_t schedules;
};

class Litmus final : public Scenario {
 public:
  static inline const Program* program = nullptr;
  static inline std::set<Results> seen;

  explicit Litmus(Harness& harness)
      : core_(harness.machine, harness.config_for(static_cast<int>(program->size()))),
        shared_(core_.arena.make<Shared>("Shared")),
        results_(program->size()) {
    for (const auto& body : *program)
      harness.spawn(core_, "task",
                    [this, &body](Backend& me, Inputs&) { results_[me.number] = body(shared_); });
  }

  void audit() override { seen.insert(results_); }

 private:
  Core core_;
  Shared& shared_;
  Results results_;
};

Explored run_litmus(const Program& program, const CheckRequest& request) {
  const auto make = [](Harness& harness) -> std::unique_ptr<Scenario> {
    return std::make_unique<Litmus>(harness);
  };
  const ScenarioInfo scenario{"litmus", "", {}, {}, 1, make};
  Litmus::program = &program;
  Litmus::seen.clear();
  const Case checked{"lwlock", &scenario, {{"lwlock", Pick{"cas"}}}};
  const SearchResult result = search({checked}, request, {});
  Explored explored{{}, Litmus::seen, result.tallies[0].schedules};
  if (result.hit) {
    explored.outcome = EngineExecutor({&checked, 1}).replay(result.hit->witness);
    EXPECT_NE(explored.outcome.verdict, Verdict::ok) << "a finding did not replay";
  }
  return explored;
}

Explored exhaust(const Program& program, int preemptions = 4) {
  return run_litmus(program, {.preemptions = preemptions, .plots = 1});
}

Explored sample(const Program& program) { return run_litmus(program, {.schedules = 5000}); }

Program store_buffering(const std::function<void(Shared&)>& between) {
  const auto side = [=](Atomic<int> Shared::*own, Atomic<int> Shared::*other) {
    return [=](Shared& s) {
      (s.*own).store(1, Order::release);
      between(s);
      return (s.*other).load(Order::acquire);
    };
  };
  return {side(&Shared::x, &Shared::y), side(&Shared::y, &Shared::x)};
}

// The reader returns -1 if it does not see the flag.
Program message_passing(Order publish, Order consume, bool plain) {
  return {[=](Shared& s) {
            plain ? s.data.set(1) : s.y.store(1, Order::relaxed);
            s.x.store(1, publish);
            return 0;
          },
          [=](Shared& s) {
            if (s.x.load(consume) == 0) return -1;
            return plain ? s.data.get() : s.y.load(Order::relaxed);
          }};
}

TEST(MemoryModel, BothSidesOfStoreBufferingMayMissWithoutAFullFence) {
  EXPECT_THAT(exhaust(store_buffering([](Shared&) {})).results, Contains(Results{0, 0}));
  EXPECT_THAT(sample(store_buffering([](Shared&) {})).results, Contains(Results{0, 0}));
  EXPECT_THAT(exhaust(store_buffering([](Shared&) { machine::fence(Order::release); })).results,
              Contains(Results{0, 0}));
  EXPECT_THAT(exhaust(store_buffering([](Shared&) { machine::fence(Order::full); })).results,
              ElementsAre(Results{0, 1}, Results{1, 0}, Results{1, 1}));
}

TEST(MemoryModel, AFailedCompareAndSwapIsAFullFence) {
  const auto fail_to_swap = [](Shared& s) {
    int never = 99;
    s.x.compare_exchange(never, 0);
  };
  EXPECT_THAT(exhaust(store_buffering(fail_to_swap)).results, Not(Contains(Results{0, 0})));
}

TEST(MemoryModel, AMessageNeedsBothReleaseAndAcquire) {
  for (const Order publish : {Order::relaxed, Order::release}) {
    for (const Order consume : {Order::relaxed, Order::acquire}) {
      const bool ordered = publish == Order::release && consume == Order::acquire;
      EXPECT_EQ(exhaust(message_passing(publish, consume, false)).results.contains({0, 0}), !ordered);
      EXPECT_EQ(exhaust(message_passing(publish, consume, true)).outcome.verdict,
                ordered ? Verdict::ok : Verdict::race);
    }
  }
}

TEST(MemoryModel, FencesOrderRelaxedAccesses) {
  const auto writer = [](Shared& s) {
    s.data.set(1);
    machine::fence(Order::release);
    s.x.store(1, Order::relaxed);
    return 0;
  };
  const auto reader = [](Shared& s) {
    if (s.x.load(Order::relaxed) == 0) return -1;
    machine::fence(Order::acquire);
    return s.data.get();
  };
  const Explored explored = exhaust({writer, reader});
  EXPECT_EQ(explored.outcome.verdict, Verdict::ok);
  EXPECT_THAT(explored.results, ElementsAre(Results{0, -1}, Results{0, 1}));
}

TEST(MemoryModel, LoadsOfOneWordNeverGoBack) {
  const auto writer = [](Shared& s) {
    s.x.store(1, Order::relaxed);
    s.x.store(2, Order::relaxed);
    return s.x.load(Order::relaxed);
  };
  const auto reader = [](Shared& s) {
    const int first = s.x.load(Order::relaxed);
    return 10 * first + s.x.load(Order::relaxed);
  };
  EXPECT_THAT(exhaust({writer, reader}).results, ElementsAre(Results{2, 0}, Results{2, 1}, Results{2, 2},
                                                             Results{2, 11}, Results{2, 12}, Results{2, 22}));
}

TEST(MemoryModel, SwapsOfDifferentWordsDoNotHideARace) {
  const auto under = [](Atomic<int> Shared::*lock) {
    return [=](Shared& s) {
      (s.*lock).exchange(1);
      s.data.add(1);
      return (s.*lock).exchange(0);
    };
  };
  EXPECT_EQ(exhaust({under(&Shared::x), under(&Shared::y)}, 0).outcome.verdict, Verdict::race);
}

TEST(MemoryModel, RangesRaceOnlyWhereTheyOverlap) {
  const auto zeroing = [](std::size_t first, std::size_t size) {
    return [=](Shared& s) {
      machine::zero(std::span(s.bytes).subspan(first, size));
      return 0;
    };
  };
  EXPECT_EQ(exhaust({zeroing(0, 5), zeroing(5, 5)}).outcome.verdict, Verdict::ok);
  EXPECT_EQ(exhaust({zeroing(0, 6), zeroing(5, 5)}).outcome.verdict, Verdict::race);
}

int three_additions(Shared& s) {
  const int first = s.x.fetch_add(1);
  const int second = s.x.fetch_add(1);
  return 100 * first + 10 * second + s.x.fetch_add(1);
}

TEST(Search, AnExhaustiveOneMeetsEachInterleavingOnce) {
  const Program program{three_additions, three_additions};
  EXPECT_EQ(exhaust(program, 0).schedules, 2U);
  EXPECT_EQ(exhaust(program, 1).schedules, 6U);
  const Explored all = exhaust(program, 6);
  EXPECT_EQ(all.schedules, 20U);  // 6 choose 3
  EXPECT_EQ(all.results.size(), 20U);
  EXPECT_EQ(sample(program).results, all.results);
}

int under_spinlock(Shared& s) {
  while (s.x.exchange(1) != 0) machine::pause(&s.x);
  const int turn = s.data.add(1);
  s.x.store(0, Order::release);
  return turn;
}

TEST(Search, SpinningDoesNotBlowItUp) {
  const Explored explored = exhaust({under_spinlock, under_spinlock, under_spinlock}, 10);
  EXPECT_EQ(explored.outcome.verdict, Verdict::ok);
  EXPECT_EQ(explored.results.size(), 6U);
  EXPECT_LT(explored.schedules, 1000U);
}

int raise_y(Shared& s) {
  s.y.store(1, Order::relaxed);
  return 0;
}

// Runs `round` until y is raised.
std::function<int(Shared&)> waiting_with(const std::function<void(Shared&)>& round) {
  return [=](Shared& s) {
    while (s.y.load(Order::relaxed) == 0) round(s);
    return 0;
  };
}

TEST(Waiting, EveryKindOfLoopEndsWhenItsConditionComesTrue) {
  const auto on_the_wrong_word = [](Shared& s) {
    s.x.load(Order::relaxed);
    machine::pause(&s.x);
  };
  for (const auto& waiter : {waiting_with([](Shared&) {}), waiting_with([](Shared&) { machine::yield(); }),
                             waiting_with(on_the_wrong_word)}) {
    EXPECT_EQ(run_litmus({waiter, raise_y}, {.schedules = 200}).outcome.verdict, Verdict::ok);
  }
}

TEST(Waiting, ABoundedSpinSometimesRunsOut) {
  const auto spin_briefly = [](Shared& s) {
    for (int spins = 0; spins < 100; ++spins) {
      if (s.y.load(Order::relaxed) != 0) return 1;
      machine::pause(&s.y);
    }
    return 0;
  };
  EXPECT_THAT(sample({spin_briefly, raise_y}).results, ElementsAre(Results{0, 0}, Results{1, 0}));
}

TEST(Waiting, ThatNeverEndsIsADeadlockOrALivelock) {
  const auto verdict = [](const std::function<void(Shared&)>& round) {
    return sample({waiting_with(round), waiting_with(round)}).outcome.verdict;
  };
  EXPECT_EQ(verdict([](Shared&) { machine::semaphore_wait(); }), Verdict::deadlock);
  EXPECT_EQ(verdict([](Shared& s) { machine::pause(&s.y); }), Verdict::deadlock);
  EXPECT_EQ(verdict([](Shared& s) { s.x.fetch_add(1); }), Verdict::livelock);
}

TEST(Waiting, ALoopOverPrivateDataIsInterrupted) {
  const auto loop = [](Shared&) -> int {
    for (;;) asm volatile("");
  };
  EXPECT_EQ(sample({loop}).outcome.verdict, Verdict::livelock);
}

TEST(Failures, AWildAccessOrAnExceptionIsAFinding) {
  const auto wild = [](Shared& s) { return (&s + (1 << 30))->data.get(); };
  EXPECT_THAT(sample({wild}).outcome.message, HasSubstr("outside the arena"));
  const auto throwing = [](Shared&) -> int { throw std::runtime_error("thrown in a task"); };
  EXPECT_EQ(sample({throwing}).outcome.message, "thrown in a task");
}

}  // namespace
}  // namespace contend::checking
