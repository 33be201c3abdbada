#include "host/counters.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "support/errors.hpp"

namespace contend {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void fault_pages(std::size_t pages) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* memory = mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, pages * page, MADV_NOHUGEPAGE);
  for (std::size_t i = 0; i < pages; ++i) static_cast<volatile char*>(memory)[i * page] = 1;
  munmap(memory, pages * page);
}

// The faults of threads that each touch `pages` pages, counted from outside and read after they have ended.
CounterTotal faults_of_threads(int threads, std::size_t pages) {
  std::vector<pid_t> ids(threads);
  std::latch known(threads);
  std::latch counting(1);
  std::vector<std::jthread> workers;
  for (pid_t& id : ids) {
    workers.emplace_back([&] {
      id = gettid();
      known.count_down();
      counting.wait();
      fault_pages(pages);
    });
  }
  known.wait();
  Counters counters(resolve_counters("page-faults"), ids);
  counters.start();
  counting.count_down();
  workers.clear();
  counters.stop();
  return counters.totals().at("page-faults");
}

class SoftwareCounters : public testing::Test {
  void SetUp() override {
    const std::vector<CounterEvent> events = resolve_counters("page-faults");
    if (!events[0].countable()) GTEST_SKIP() << explain_missing_counters(events);
  }
};

TEST(CounterScaling, ScalesEachTaskByEnabledOverRunning) {
  const CounterTotal total = scale_readings({{100, 1000, 250}, {30, 1000, 1000}}, 2);
  EXPECT_EQ(total.value, 430);
  EXPECT_EQ(total.coverage, 0.625);
}

TEST(CounterScaling, NeverScheduledIsNullButACountedZeroIsZero) {
  EXPECT_EQ(scale_readings({{0, 1000, 0}}, 1).value, std::nullopt);
  EXPECT_EQ(scale_readings({{0, 1000, 0}}, 1).coverage, 0);
  EXPECT_EQ(scale_readings({}, 4).value, std::nullopt);
  EXPECT_EQ(scale_readings({{0, 1000, 1000}}, 1).value, 0);
}

TEST(CounterScaling, EstimatesTasksThatWereNotCounted) {
  EXPECT_EQ(scale_readings({{100, 1000, 1000}, {0, 500, 0}}, 2).value, 150);
  EXPECT_EQ(scale_readings({{100, 1000, 1000}, {0, 0, 0}}, 2).value, 100);
  EXPECT_EQ(scale_readings({{100, 1000, 1000}}, 4).value, 400);
  EXPECT_EQ(scale_readings({{100, 1000, 1000}}, 4).coverage, 0.25);
}

TEST(CounterNames, MisspeltOnesGetTheNearest) {
  EXPECT_THAT([] { resolve_counters("cycels"); },
              ThrowsMessage<InputError>(HasSubstr("did you mean 'cycles'")));
  EXPECT_THROW(resolve_counters("cycles,,instructions"), InputError);
  EXPECT_THROW(resolve_counters("task-clock:nonsense"), InputError);
}

TEST(CounterNames, HardwareEventsAreCountedOrExplained) {
  const std::vector<CounterEvent> events = resolve_counters("cycles, instructions:u,cycles,LLC-loads");
  ASSERT_EQ(events.size(), 3);
  Counters counters(events, {gettid()});
  counters.start();
  fault_pages(100);
  counters.stop();
  const std::optional<double> cycles = counters.metrics(1).per_transaction.at("cycles");
  if (events[0].countable()) {
    EXPECT_NE(cycles, 0);
  } else {
    EXPECT_EQ(cycles, std::nullopt);
    EXPECT_THAT(explain_missing_counters(events), HasSubstr("cannot count cycles"));
  }
}

TEST(CounterNames, WhatIsOfferedCanBeCounted) {
  for (const OfferedCounter& offered : offered_counters()) {
    if (offered.source != "software" && offered.source != "hardware") continue;
    EXPECT_TRUE(resolve_counters(offered.name)[0].countable()) << offered.name;
  }
}

TEST_F(SoftwareCounters, CountOnlyTheWindow) {
  Counters counters(resolve_counters("page-faults,perf::PERF_COUNT_SW_TASK_CLOCK"), {gettid()});
  fault_pages(500);
  counters.start();
  fault_pages(1000);
  counters.stop();
  fault_pages(500);
  const CounterMetrics metrics = counters.metrics(10);
  EXPECT_GE(metrics.per_transaction.at("page-faults"), 100);
  EXPECT_LT(metrics.per_transaction.at("page-faults"), 150);
  EXPECT_EQ(metrics.coverage.at("page-faults"), 1);
  EXPECT_GT(metrics.per_transaction.at("perf::PERF_COUNT_SW_TASK_CLOCK"), 0);
  EXPECT_EQ(counters.metrics(0).per_transaction.at("page-faults"), std::nullopt);
}

TEST_F(SoftwareCounters, AddUpOverThreads) {
  const CounterTotal total = faults_of_threads(4, 500);
  EXPECT_GE(total.value, 2000);
  EXPECT_LT(total.value, 3000);
}

TEST_F(SoftwareCounters, SampleTheThreadsWhenDescriptorsAreShort) {
  const auto count_under_limit = [] {
    const rlimit few{90, 90};
    setrlimit(RLIMIT_NOFILE, &few);
    const CounterTotal total = faults_of_threads(100, 100);
    _exit(total.value >= 10000 && total.value < 15000 && total.coverage < 0.3 ? 0 : 1);
  };
  EXPECT_EXIT(count_under_limit(), testing::ExitedWithCode(0), "");
}

TEST_F(SoftwareCounters, GiveAnOrdinaryUserNoFalseZero) {
  const auto count_as_nobody = [] {
    if (geteuid() == 0 && setuid(65534) != 0) _exit(2);
    const std::vector<CounterEvent> events = resolve_counters("context-switches");
    Counters counters(events, {0});
    counters.start();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    counters.stop();
    const std::optional<double> switches = counters.totals().at("context-switches").value;
    _exit((switches ? *switches > 0 : !explain_missing_counters(events).empty()) ? 0 : 1);
  };
  EXPECT_EXIT(count_as_nobody(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace contend
