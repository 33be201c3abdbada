#include "host/host.hpp"
#include "host/topology.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "host/counters.hpp"
#include "host/host_files.hpp"
#include "host/other_work.hpp"
#include "machine/native/host.hpp"

namespace contend {
namespace {

class MadeUpHost : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void put(const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text << '\n';
  }

  const std::string root_ = testing::TempDir() + "made-up-host-" + std::to_string(getpid());
  const HostFiles files_{root_};
};

TEST_F(MadeUpHost, SaysHowMuchTimeOtherProcessesTook) {
  const auto set_ticks = [&](int busy, int idle, int own, int of_grandchild) {
    const auto process = [&](int id, int parent, int ticks) {
      put(fmt::format("/proc/{}/stat", id),
          fmt::format("{} (a (b) c) S {} 0 0 0 0 0 0 0 0 0 {} 0 0 0 20", id, parent, ticks));
    };
    put("/proc/stat", fmt::format("cpu  9 9 9 9 9 9 9 9\ncpu{} {} 0 0 {} 0 0 0 0\ncpu9000 {} 0 0 0 0 0 0 0",
                                  allowed_cpus().front(), busy, idle, 100 * busy));
    process(getpid(), 0, own);
    process(getpid() + 1, getpid(), 0);
    process(getpid() + 2, getpid() + 1, of_grandchild);
  };
  set_ticks(50, 50, 10, 10);
  const OtherWork others(files_);
  set_ticks(950, 150, 410, 510);
  EXPECT_EQ(others.remark(), std::nullopt);
  set_ticks(950, 150, 410, 210);
  EXPECT_TRUE(others.remark().value_or("").starts_with("Other processes took 30% "));
}

TEST_F(MadeUpHost, WithoutControlGroupsHasNoLimits) {
  EXPECT_EQ(files_.cgroup_cpus(), std::nullopt);
  EXPECT_EQ(files_.cgroup_free_memory(), std::nullopt);
  EXPECT_EQ(files_.cgroup_free_tasks(), std::nullopt);
}

TEST_F(MadeUpHost, IsLimitedWhereItsMemoryIsThrottled) {
  put("/proc/self/cgroup", "0::/job");
  put("/sys/fs/cgroup/job/memory.max", "max");
  put("/sys/fs/cgroup/job/memory.high", "1000");
  put("/sys/fs/cgroup/job/memory.current", "300");
  EXPECT_EQ(files_.cgroup_free_memory(), 700);
  put("/sys/fs/cgroup/job/memory.max", "500");
  EXPECT_EQ(files_.cgroup_free_memory(), 200);
}

TEST_F(MadeUpHost, IsHybridIfTwoPmusListTheirCpus) {
  const std::string devices = "/sys/bus/event_source/devices/";
  put(devices + "uncore_imc/type", "12");
  put(devices + "uncore_imc/cpumask", "0");
  put(devices + "cpu_core/type", "4");
  put(devices + "cpu_core/cpus", "0-15");
  EXPECT_TRUE(hybrid_pmus(files_).empty());
  put(devices + "cpu_atom/type", "10");
  put(devices + "cpu_atom/cpus", "16-23");
  EXPECT_EQ(hybrid_pmus(files_), (std::vector<std::uint32_t>{10, 4}));
}

TEST(NativeHost, SleepsInTheGlobalFutexTable) {
  const auto private_slots = [] { return prctl(/*PR_FUTEX_HASH*/ 78, /*GET_SLOTS*/ 2UL, 0UL, 0UL, 0UL); };
  if (private_slots() < 0) GTEST_SKIP() << "this kernel has only the global table";
  const native::Host host;
  std::thread([] {}).join();  // The first thread would get the process a table of its own.
  EXPECT_EQ(private_slots(), 0);
}

TEST_F(MadeUpHost, TakesTheTightestAncestorInVersion2) {
  put("/proc/self/cgroup", "0::/user/job");
  put("/sys/fs/cgroup/user/job/cpu.max", "max 100000");
  put("/sys/fs/cgroup/user/cpu.max", "150000 100000");
  put("/sys/fs/cgroup/user/job/memory.max", "1000");
  put("/sys/fs/cgroup/user/job/memory.current", "700");
  put("/sys/fs/cgroup/user/job/memory.stat", "anon 400\ninactive_file 200\nactive_file 100");
  put("/sys/fs/cgroup/user/memory.max", "max");
  put("/sys/fs/cgroup/user/job/pids.max", "500");
  put("/sys/fs/cgroup/user/pids.max", "100");
  put("/sys/fs/cgroup/user/pids.current", "30");
  EXPECT_EQ(files_.cgroup_cpus(), 1.5);
  EXPECT_EQ(files_.cgroup_free_memory(), 600);
  EXPECT_EQ(files_.cgroup_free_tasks(), 70);
}

TEST_F(MadeUpHost, ReadsVersion1MountedInsideAContainer) {
  put("/proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc");
  put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
  put("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(files_.cgroup_cpus(), 0.5);
  EXPECT_EQ(files_.cgroup_free_memory(), std::nullopt);
}

TEST_F(MadeUpHost, MatchesWholeKeys) {
  put("/proc/cpuinfo", "models\t: 1\nmodel name\t: Fast: Very");
  EXPECT_EQ(files_.field("/proc/cpuinfo", "model name"), "Fast: Very");
  EXPECT_EQ(files_.field("/proc/cpuinfo", "mode"), std::nullopt);
}

TEST(ThisHost, IsConsistent) {
  const HostTopology topology = host_topology();
  EXPECT_EQ(topology.threads, allowed_cpus().size());
  EXPECT_LE(topology.sockets, topology.cores);
  EXPECT_LE(topology.cores, topology.threads);
  EXPECT_LE(usable_cpus(), topology.threads);
  EXPECT_GT(available_memory(), 0);
  EXPECT_GT(thread_limit().threads, 0);
}

}  // namespace
}  // namespace contend
