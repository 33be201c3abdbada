// The simulator's cache lines, against published parameters where there are any.
#include <gtest/gtest.h>

#include "catalog/machine_profile.hpp"
#include "machine/machine.hpp"
#include "machine/simulated/simulated_machine.hpp"

namespace contend::simulated {
namespace {

struct Counter {
  Atomic<std::uint64_t> value;
};

void add_by_fetch(Counter& counter) { counter.value.fetch_add(1); }

void add_by_swap(Counter& counter) {
  for (std::uint64_t seen = counter.value.load(Order::relaxed);
       !counter.value.compare_exchange(seen, seen + 1);) {
  }
}

// Over all threads. With a stride, each has a counter of its own.
double ns_per_increment(const MachineParameters& parameters, int threads, void (*increment)(Counter&),
                        std::size_t stride = 0) {
  SimulatedMachine machine(parameters, 1 << 20, 1);
  const auto counters =
      machine.arena().array<Counter>("counters", threads, std::max(stride, sizeof(Counter)));
  std::uint64_t increments = 0;
  for (int thread = 0; thread < threads; ++thread) {
    machine.spawn(
        [&, thread] {
          for (;; ++increments) increment(counters[stride == 0 ? 0 : thread]);
        },
        thread, nullptr);
  }
  machine.run_for(200us);
  increments = 0;
  machine.run_for(500us);
  return 500e3 / static_cast<double>(increments);
}

// McKenney measured 22 to 35 ns on a Xeon.
TEST(OneLine, SaturatesAsHardwareDoes) {
  for (const char* profile : {"xeon-8168-2s", "xeon-8354h-2s", "xeon-8354h-1s"}) {
    for (const int threads : {8, 16, 32}) {
      const double fetch = ns_per_increment(load_profile(profile).parameters, threads, add_by_fetch);
      EXPECT_TRUE(fetch >= 20 && fetch <= 37) << profile << ", " << threads << " threads: " << fetch;
    }
  }
}

// On hardware, a loop of compare-and-swap takes 3 to 8 times as long as a fetch-and-add.
TEST(OneLine, ALoopOfCompareAndSwapCostsWhatItDoesOnHardware) {
  for (const char* profile : {"xeon-8168-2s", "xeon-8354h-2s", "xeon-8354h-1s"}) {
    const MachineParameters parameters = load_profile(profile).parameters;
    for (const int threads : {8, 16, 32}) {
      const double ratio = ns_per_increment(parameters, threads, add_by_swap) /
                           ns_per_increment(parameters, threads, add_by_fetch);
      EXPECT_TRUE(ratio >= 3 && ratio <= 8) << profile << ", " << threads << " threads: " << ratio;
    }
  }
}

TEST(OneLine, ARetrySucceedsWhileTheCoreKeepsTheLine) {
  const auto swap_over_fetch = [](double keep_share) {
    MachineParameters parameters = load_profile("xeon-8354h-2s").parameters;
    parameters.keep_share = keep_share;
    return ns_per_increment(parameters, 16, add_by_swap) / ns_per_increment(parameters, 16, add_by_fetch);
  };
  EXPECT_GT(swap_over_fetch(0), 12);
  EXPECT_LT(swap_over_fetch(1), 2);
}

TEST(OneLine, PaddingEndsFalseSharing) {
  const MachineParameters parameters = load_profile("xeon-8354h-2s").parameters;
  EXPECT_GT(ns_per_increment(parameters, 8, add_by_fetch, 8),
            10 * ns_per_increment(parameters, 8, add_by_fetch, kLineSize));
}

TEST(OneLine, TheQueueForInvalidationsLimitsStoresAndNotAtomicInstructions) {
  const auto writes_with = [](double broadcast_ns, void (*write)(Counter&)) {
    MachineParameters parameters = load_profile("xeon-8168-2s").parameters;
    parameters.broadcast_ns = broadcast_ns;
    SimulatedMachine machine(parameters, 1 << 20, 1);
    Counter& counter = machine.arena().make<Counter>("counter");
    const auto others = machine.arena().array<Counter>("others", 2, kLineSize);
    int writes = 0;
    const auto read_often_and_write = [&] {
      for (;; ++writes) {
        for (int read = 0; read < 50; ++read) {
          counter.value.load(Order::relaxed);
          machine::work(500ns);
        }
        others[1].value.load(
            Order::relaxed);  // A loop on one cache line alone would stay in the store buffer.
        write(counter);
      }
    };
    for (int thread = 0; thread < 32; ++thread) machine.spawn(read_often_and_write, thread, nullptr);
    machine.run_for(2ms);
    return writes;
  };
  const auto store = [](Counter& counter) { counter.value.store(1, Order::relaxed); };
  EXPECT_LT(writes_with(10000, store), 0.8 * writes_with(0, store));
  EXPECT_NEAR(writes_with(50, store), writes_with(0, store), 0.02 * writes_with(0, store));
  EXPECT_EQ(writes_with(10000, add_by_fetch), writes_with(0, add_by_fetch));
}

TEST(Misses, ALineThatNobodyOwnsComesSoonerFromTheSharedCache) {
  const MachineParameters parameters = load_profile("graviton2").parameters;
  SimulatedMachine machine(parameters, 1 << 20, 1);
  auto& word = machine.arena().make<Plain<int>>("word");
  std::array<double, 3> ns{};
  for (int thread = 0; thread < 3; ++thread) {
    machine.spawn(
        [&, thread] {
          machine::sleep_for(thread * 200us + 1us);
          const Duration start = machine::now();
          word.get();
          ns.at(thread) = static_cast<double>((machine::now() - start).count()) - parameters.access_ns;
        },
        thread, nullptr);
  }
  machine.run_for(1ms);
  EXPECT_NEAR(ns[1], parameters.near_latency_ns, 1);
  EXPECT_NEAR(ns[2], parameters.near_latency_ns * parameters.shared_read_share, 1);
}

TEST(Misses, AMigratingLineComesOnceToBeReadAndWritten) {
  const auto transfers = [](double migration_chance, bool first_writes) {
    MachineParameters parameters = load_profile("i7-1165g7").parameters;
    parameters.migration_chance = migration_chance;
    SimulatedMachine machine(parameters, 1 << 20, 1);
    Counter& counter = machine.arena().make<Counter>("counter");
    machine.spawn([&] { first_writes ? counter.value.fetch_add(1) : counter.value.load(Order::relaxed); }, 0,
                  nullptr);
    machine.spawn(
        [&] {
          machine::sleep_for(200us);
          add_by_swap(counter);
        },
        1, nullptr);
    machine.run_for(1ms);
    return machine.event_counts().at("simulated.line_transfers_in_socket");
  };
  EXPECT_EQ(transfers(0, true), 2);
  EXPECT_EQ(transfers(1, true), 1);
  EXPECT_EQ(transfers(1, false), 2);
}

TEST(Misses, PlainStoresOverlapAndLoadsDoNot) {
  const auto time_of = [](void (*access)(Plain<int>&)) {
    SimulatedMachine machine(load_profile("i7-1165g7").parameters, 1 << 20, 1);
    const auto words = machine.arena().array<Plain<int>>("words", 8, kLineSize);
    Duration time{};
    machine.spawn(
        [&] {
          const Duration start = machine::now();
          for (std::size_t i = 0; i < words.size(); ++i) access(words[i]);
          machine::fence(Order::full);
          time = machine::now() - start;
        },
        0, nullptr);
    machine.run_for(1ms);
    return time;
  };
  const Duration stores = time_of([](Plain<int>& word) { word.set(1); });
  const Duration loads = time_of([](Plain<int>& word) { word.get(); });
  EXPECT_GT(stores, loads / 8);
  EXPECT_LT(stores, loads / 4);
}

TEST(Misses, ABufferedStoreIsBlamedOnlyForTheWaitThatItCauses) {
  struct Stalls final : LineObserver {
    void accessed(const Access& access) override { total += access.stalled; }
    Duration total{};
  };
  const auto stalls_with = [](Duration work) {
    SimulatedMachine machine(load_profile("i7-1165g7").parameters, 1 << 20, 1);
    Stalls stalls;
    machine.observe_lines(&stalls);
    auto& word = machine.arena().make<Plain<int>>("word");
    machine.spawn(
        [&] {
          word.set(1);
          machine::work(work);
          machine::fence(Order::full);
        },
        0, nullptr);
    machine.run_for(1ms);
    return stalls.total;
  };
  EXPECT_GT(stalls_with(0us), 50ns);
  EXPECT_EQ(stalls_with(1us), 0ns);
}

TEST(Arena, SharedDataElsewhereIsRefused) {
  SimulatedMachine machine(load_profile("i7-1165g7").parameters, 1 << 20, 1);
  Counter outside;
  machine.spawn([&] { add_by_fetch(outside); }, 0, nullptr);
  EXPECT_EQ(machine.run_for(1s), Machine::State::failed);
}

}  // namespace
}  // namespace contend::simulated
