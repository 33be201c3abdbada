#include <gtest/gtest.h>

#include "catalog/machine_profile.hpp"
#include "machine/machine.hpp"
#include "machine/simulated/simulated_machine.hpp"

namespace contend::simulated {
namespace {

TEST(Scheduler, AnInterruptEndsARestOrCancelsTheNext) {
  SimulatedMachine machine(load_profile("graviton3").parameters, 1 << 20, 1);
  std::array<Duration, 3> ends{};
  machine.spawn(
      [&] {
        for (Duration& end : ends) {
          machine::rest(100ms);
          end = machine::now();
          machine::work(2ms);
        }
      },
      0, nullptr);
  machine.spawn(
      [] {
        for (int i = 0; i < 2; ++i) {
          machine::work(1ms);
          machine::interrupt_rest(0);
        }
      },
      1, nullptr);
  machine.run_for(1s);
  EXPECT_GT(ends[0], 500us);
  EXPECT_LT(ends[1], 10ms);
  EXPECT_GT(ends[2], 100ms);
}

TEST(Scheduler, ATaskThatSeeksNoIdleCpuGetsOneAtTheEndOfTheSlice) {
  const auto start_of_sleeper = [](double idle_search_chance) {
    MachineParameters parameters = load_profile("graviton3").parameters;
    parameters.cores = 2;
    parameters.wake_preemption_chance = 0;
    parameters.idle_search_chance = idle_search_chance;
    SimulatedMachine machine(parameters, 1 << 20, 1);
    Duration start{};
    machine.spawn([] { machine::work(50ms); }, 0, nullptr);
    // Clients 0 and 2 start on the same one of the two CPUs.
    machine.spawn(
        [&] {
          machine::sleep_for(500us);
          start = machine::now();
        },
        2, nullptr);
    machine.run_for(1s);
    return start;
  };
  EXPECT_LT(start_of_sleeper(1), 1ms);
  EXPECT_GT(start_of_sleeper(0), 3ms);
  EXPECT_LT(start_of_sleeper(0), 4ms);
}

TEST(Scheduler, TasksThatYieldDoNotShareACpuBesideAnIdleOne) {
  MachineParameters parameters = load_profile("graviton3").parameters;
  parameters.cores = 2;
  parameters.speed = parameters.full_socket_slowdown = 1;
  parameters.idle_search_chance = 0;
  SimulatedMachine machine(parameters, 1 << 20, 1);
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
  SimulatedMachine machine(load_profile("i7-1165g7").parameters, 1 << 20, 1);
  machine.spawn([] { machine::semaphore_wait(); }, 0, nullptr);
  EXPECT_EQ(machine.run_for(1s), Machine::State::stuck);
}

TEST(Scheduler, SharesACpuInSlices) {
  MachineParameters parameters = load_profile("i7-1165g7").parameters;
  parameters.cores = parameters.threads = parameters.speed = 1;
  SimulatedMachine machine(parameters, 1 << 20, 1);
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
