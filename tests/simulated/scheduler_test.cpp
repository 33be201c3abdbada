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

TEST(Scheduler, ACpuWakesMoreSlowlyAfterALongIdleTime) {
  MachineParameters parameters = load_profile("graviton3").parameters;
  parameters.deep_wake_up_ns = 8000;
  parameters.shallow_idle_us = 20;
  const auto oversleep = [&](Duration sleep) {
    SimulatedMachine machine(parameters, 1 << 20, 1);
    Duration slept{};
    machine.spawn(
        [&] {
          const Duration start = machine::now();
          machine::sleep_for(sleep);
          slept = machine::now() - start;
        },
        0, nullptr);
    machine.run_for(1s);
    return static_cast<double>((slept - sleep).count());
  };
  EXPECT_NEAR(oversleep(20us), oversleep(1us), 2);
  EXPECT_NEAR(oversleep(30us), oversleep(1us) + 4000, 2);
  EXPECT_NEAR(oversleep(1ms), oversleep(1us) + 8000, 2);
}

// Each of so many tasks has a core to itself. Returns how long the first takes for ten passes over its data.
Duration time_for_private_data(int tasks, std::size_t bytes) {
  MachineParameters parameters = load_profile("graviton3").parameters;
  parameters.shared_cache_mb = 16;
  parameters.speed = 1;
  parameters.cache_refill_ns = 0;
  SimulatedMachine machine(parameters, 1 << 20, 1);
  std::vector<Duration> times(tasks);
  for (int task = 0; task < tasks; ++task) {
    machine.spawn(
        [&, task] {
          const Duration start = machine::now();
          for (int pass = 0; pass < 10; ++pass) {
            machine::use_private_memory(bytes);
            machine::work(1ms);
          }
          times[task] = machine::now() - start;
        },
        task, nullptr);
  }
  machine.run_for(1s);
  return times[0];
}

TEST(Scheduler, PrivateDataCostsOnlyOnceTheTasksTogetherOverflowTheCache) {
  constexpr std::size_t kBytes = 4 << 20;
  EXPECT_LT(time_for_private_data(1, kBytes), 10100us);
  EXPECT_EQ(time_for_private_data(3, kBytes), time_for_private_data(1, kBytes));
  EXPECT_GT(time_for_private_data(16, kBytes), 14ms);
}

// Returns how long each backend takes for 10 ms of work. The tasks are spawned in the order of the engine's.
std::vector<Duration> times_of_backends(int clients, int cores, Duration client_work) {
  MachineParameters parameters = load_profile("i7-1165g7").parameters;
  parameters.cores = cores;
  parameters.speed = parameters.full_socket_slowdown = 1;
  parameters.sibling_slowdown = 2;
  SimulatedMachine machine(parameters, 1 << 20, 1);
  std::vector<Duration> times(clients);
  for (int client = 0; client < clients; ++client) {
    machine.spawn(
        [&, client] {
          const Duration start = machine::now();
          machine::work(10ms);
          times[client] = machine::now() - start;
        },
        client, nullptr);
  }
  for (const int background : {clients, clients + 1}) machine.spawn([] {}, background, nullptr);
  for (int client = 0; client < clients; ++client)
    machine.spawn([=] { machine::work(client_work); }, client, nullptr);
  machine.run_for(1s);
  return times;
}

TEST(Scheduler, BackgroundTasksPushNoClientOntoASiblingThread) {
  EXPECT_LT(std::ranges::max(times_of_backends(2, 4, 10ms)), 11ms);
}

TEST(Scheduler, HalfOfTheBackendsShareACoreOnceTheClientsFillTheOtherThreads) {
  const std::vector<Duration> times = times_of_backends(32, 32, 0ms);
  EXPECT_EQ(std::ranges::count_if(times, [](Duration time) { return time > 19ms; }), 16);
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
