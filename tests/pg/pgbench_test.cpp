#include "postgres/pgbench.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <sstream>
#include <thread>

#include "postgres/cpu_meter.hpp"

namespace contend::postgres {
namespace {

using testing::HasSubstr;

std::string summary_of_run(const std::string& further_lines) {
  return "transaction type: <builtin: select only>\nscaling factor: 1\nquery mode: prepared\n"
         "number of clients: 2\nnumber of threads: 1\nduration: 660 s\n"
         "number of transactions actually processed: 500\n" +
         further_lines + "tps = 1000.5 (without initial connection time)\n";
}

TEST(PgbenchSummary, NeedsBothAGoodStatusAndAGoodText) {
  EXPECT_EQ(summarize_pgbench({0, summary_of_run("")}).failure, "");
  EXPECT_EQ(summarize_pgbench({0, summary_of_run("")}).tps, 1000.5);
  EXPECT_THAT(summarize_pgbench({2, summary_of_run("")}).failure, HasSubstr("status 2"));
  EXPECT_NE(summarize_pgbench({0, "progress: 1.0 s, 900.0 tps, lat 1.000 ms stddev 0.100\n"}).failure, "");
  EXPECT_THAT(
      summarize_pgbench({0, summary_of_run("number of failed transactions: 500 (50.000%)\n")}).failure,
      HasSubstr("transactions failed"));
  const std::string lost = "client 1 aborted in state 1; perhaps the backend died while processing\n";
  EXPECT_THAT(summarize_pgbench({0, lost + summary_of_run("")}).failure, HasSubstr("backend died"));
}

TEST(PgbenchSummary, GivesTheServersWords) {
  const std::string error =
      "pgbench: setting random seed to 7\n"
      "pgbench: error: client 0 script 0 aborted in command 0 query 0: ERROR:  no table\n";
  EXPECT_EQ(summarize_pgbench({2, error + summary_of_run("")}).failure, "ERROR:  no table");
}

TEST(TransactionLog, CountsWhatEndedInTheWindow) {
  TransactionLog log({100'500'000, 101'000'000});
  std::istringstream first("0 1 9000 0 100 499999\n0 2 100 0 100 500000\n0 3 failed 0 100 600000\n");
  std::istringstream second("1 1 200 0 100 700000\n1 2 900 0 100 999999 0\n1 3 9000 0 101 0\n1 4 70");
  log.read(first);
  log.read(second);
  EXPECT_EQ(log.in_all(), 5);
  EXPECT_EQ(log.in_window(), 3);
  EXPECT_EQ(log.in_wider({100'499'999, 101'000'000}), 4);
  EXPECT_EQ(log.in_wider({100'000'000, 102'000'000}), 5);
  EXPECT_EQ(log.latency_ms()["mean"], 0.4);
  EXPECT_EQ(log.latency_ms()["p50"], 0.2);
  EXPECT_EQ(log.latency_ms()["max"], 0.9);
}

TEST(TransactionLog, LeavesTheWaitForEarlierTransactionsOutOfTheServiceTime) {
  TransactionLog log({100'000'000, 101'000'000});
  std::istringstream file("0 1 1000 0 100 1000\n1 1 4000 0 100 1500\n0 2 1900 0 100 2000\n");
  log.read(file);
  EXPECT_EQ(log.service_ms(), 2);
}

TEST(CpuMeter, FindsTheHelpersThatAServerDoesNotList) {
  const Process helper({.words = {"sleep", "600"}});
  EXPECT_THAT(children_of(getpid()), testing::ElementsAre(helper.id()));
}

TEST(Versions, OrderAcrossBothNumberings) {
  EXPECT_EQ(major_version("postgres (PostgreSQL) 9.6.24"), 906);
  EXPECT_EQ(major_version("pgbench (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"), 1500);
  EXPECT_EQ(major_version("postgres (PostgreSQL) 19devel"), 1900);
  EXPECT_EQ(major_version("something else 3.1"), 0);
}

TEST(PgbenchSummary, IsReadBySeveralJobsAtOnce) {
  std::atomic<int> misread = 0;
  const auto read_often = [&](int tps) {
    const ProcessResult result{
        0, "number of clients: 2\nnumber of transactions actually processed: 900\ntps = " +
               std::to_string(tps) + ".000000 (without initial connection time)\n"};
    for (int i = 0; i < 500; ++i) misread += summarize_pgbench(result).tps == tps ? 0 : 1;
  };
  {
    const std::jthread other(read_often, 12345);
    read_often(67);
  }
  EXPECT_EQ(misread, 0);
}

}  // namespace
}  // namespace contend::postgres
