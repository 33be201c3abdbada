#include "host/counters.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <latch>
#include <thread>
#include <utility>

#include "support/errors.hpp"

namespace contend {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::int64_t no_mark(std::size_t /*task*/) { return 0; }

CounterMetrics per(double transactions, const Counters& counters) {
  return counters.metrics([=](CountedSpan /*span*/) { return transactions; });
}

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
  counters.start(no_mark);
  counting.count_down();
  workers.clear();
  counters.stop(no_mark);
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

TEST(HybridProcessor, GetsAGenericEventForEachKindOfCore) {
  const auto event_of = [](std::uint32_t type) {
    const perf_event_attr attributes{.type = type, .config = PERF_COUNT_HW_INSTRUCTIONS};
    CounterEvent event{.name = "mine", .access = CounterEvent::Access::full};
    std::memcpy(event.encodings.emplace_back(sizeof attributes).data(), &attributes, sizeof attributes);
    return event;
  };
  const CounterEvent generic = on_each_pmu(event_of(PERF_TYPE_HARDWARE), {4, 10});
  std::vector<std::uint64_t> configs;
  for (const std::vector<std::byte>& encoding : generic.encodings)
    configs.push_back(reinterpret_cast<const perf_event_attr*>(encoding.data())->config);
  EXPECT_THAT(configs, testing::ElementsAre(0x4'0000'0001, 0xA'0000'0001));
  EXPECT_EQ(explain_missing_counters({generic}), "");
  EXPECT_THAT(explain_missing_counters({on_each_pmu(event_of(PERF_TYPE_RAW), {4, 10})}),
              HasSubstr("mine is counted on only one kind"));
  EXPECT_EQ(explain_missing_counters({on_each_pmu(event_of(PERF_TYPE_RAW), {})}), "");
}

TEST(HybridProcessor, TimeOnTheOtherKindOfCoreIsNotMultiplexing) {
  CounterReading reading{900, 1000, 300};
  reading.add_other_pmu({700, 1000, 700});
  EXPECT_EQ(scale_readings({reading}, 1).value, 1600);
  EXPECT_EQ(scale_readings({reading}, 1).coverage, 1);
}

TEST(CounterNames, AnEventOfTheKernelHasNoCountInUserMode) {
  for (const CounterEvent& event : resolve_counters("context-switches:u,cpu-migrations:u")) {
    EXPECT_FALSE(event.countable());
    EXPECT_THAT(explain_missing_counters({event}), HasSubstr("leave out :u"));
  }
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
  counters.start(no_mark);
  fault_pages(100);
  counters.stop(no_mark);
  const std::optional<double> cycles = per(1, counters).per_transaction.at("cycles");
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
  counters.start(no_mark);
  fault_pages(1000);
  counters.stop(no_mark);
  fault_pages(500);
  const CounterMetrics metrics = per(10, counters);
  EXPECT_GE(metrics.per_transaction.at("page-faults"), 100);
  EXPECT_LT(metrics.per_transaction.at("page-faults"), 150);
  EXPECT_EQ(metrics.coverage.at("page-faults"), 1);
  EXPECT_GT(metrics.per_transaction.at("perf::PERF_COUNT_SW_TASK_CLOCK"), 0);
  EXPECT_EQ(per(0, counters).per_transaction.at("page-faults"), std::nullopt);
}

// The thread stands for two tasks, and makes transactions of ten faults while their counters are switched.
TEST_F(SoftwareCounters, GoWithTheTransactionsOfTheirOwnSpan) {
  std::int64_t transactions = 0;
  const auto slow_mark = [&](std::size_t /*task*/) {
    fault_pages(1000);
    return std::exchange(transactions, transactions + 100);
  };
  Counters counters(resolve_counters("page-faults"), {gettid(), gettid()});
  counters.start(slow_mark);
  counters.stop(slow_mark);
  const auto own = [](CountedSpan span) { return static_cast<double>(span.end - span.start); };
  EXPECT_NEAR(counters.metrics(own).per_transaction.at("page-faults").value(), 10, 2);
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
    counters.start(no_mark);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    counters.stop(no_mark);
    const std::optional<double> switches = counters.totals().at("context-switches").value;
    _exit((switches ? *switches > 0 : !explain_missing_counters(events).empty()) ? 0 : 1);
  };
  EXPECT_EXIT(count_as_nobody(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace contend
