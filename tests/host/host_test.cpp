#include "host/host.hpp"
#include "host/topology.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "host/host_files.hpp"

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

TEST_F(MadeUpHost, WithoutControlGroupsHasNoLimits) {
  EXPECT_EQ(files_.cgroup_cpus(), std::nullopt);
  EXPECT_EQ(files_.cgroup_free_memory(), std::nullopt);
  EXPECT_EQ(files_.cgroup_free_tasks(), std::nullopt);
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
