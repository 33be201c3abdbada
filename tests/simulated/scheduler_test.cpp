#include <gtest/gtest.h>

#include "machine/machine.hpp"
#include "catalog/machine_profile.hpp"
#include "machine/simulated/simulated_machine.hpp"

namespace contend::simulated {
namespace {

TEST(Scheduler, ATaskThatSeeksNoIdleCpuGetsOneAtTheEndOfTheSlice) {
  const auto start_of_sleeper = [](double idle_search_chance) {
    MachineFigures figures = load_profile("graviton3").figures;
    figures.cores = 2;
    figures.wake_preemption_chance = 0;
    figures.idle_search_chance = idle_search_chance;
    SimulatedMachine machine(figures, 1 << 20, 1);
    Duration start{};
    machine.spawn([] { machine::work(50ms); }, 0, nullptr);
    machine.spawn(
        [&] {
          machine::sleep_for(500us);
          start = machine::now();
        },
        0, nullptr);
    machine.run_for(1s);
    return start;
  };
  EXPECT_LT(start_of_sleeper(1), 1ms);
  EXPECT_GT(start_of_sleeper(0), 3ms);
  EXPECT_LT(start_of_sleeper(0), 4ms);
}

TEST(Scheduler, TasksThatYieldDoNotShareACpuBesideAnIdleOne) {
  MachineFigures figures = load_profile("graviton3").figures;
  figures.cores = 2;
  figures.speed = figures.full_socket_slowdown = 1;
  figures.idle_search_chance = 0;
  SimulatedMachine machine(figures, 1 << 20, 1);
  const auto work_and_yield = [] {
    for (int turn = 0; turn < 1000; ++turn) {
      machine::work(20us);
      machine::yield();
    }
  };
  machine.spawn(work_and_yield, 0, nullptr);
  machine.spawn(work_and_yield, 0, nullptr);
  EXPECT_EQ(machine.run_for(25ms), Machine::State::finished);
}

TEST(Scheduler, TellsWhenNobodyCanRun) {
  SimulatedMachine machine(load_profile("i7-1165g7").figures, 1 << 20, 1);
  machine.spawn([] { machine::semaphore_wait(); }, 0, nullptr);
  EXPECT_EQ(machine.run_for(1s), Machine::State::stuck);
}

TEST(Scheduler, SharesACpuInSlices) {
  MachineFigures figures = load_profile("i7-1165g7").figures;
  figures.cores = figures.threads = figures.speed = 1;
  SimulatedMachine machine(figures, 1 << 20, 1);
  std::array<Duration, 2> ends{};
  for (Duration& end : ends) {
    machine.spawn(
        [&end] {
          machine::work(50ms);
          end = machine::now();
        },
        0, nullptr);
  }
  EXPECT_EQ(machine.run_for(1s), Machine::State::finished);
  for (const Duration end : ends) EXPECT_NEAR(to_seconds(end), 0.1, 0.005);
}

}  // namespace
}  // namespace contend::simulated
