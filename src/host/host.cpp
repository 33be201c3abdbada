// The host's resources and limits. Its description is in host_facts.cpp.
#include "host/host.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "host/host_files.hpp"

namespace contend {
namespace {

constexpr int kMaxCpus = 8192;

// A thread's stack and its guard page are two mappings; the program and its libraries need some as well.
constexpr std::int64_t kMappingsPerThread = 2;
constexpr std::int64_t kSpareMappings = 1000;

std::uint64_t address_space_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur;
}

}  // namespace

std::vector<int> allowed_cpus() {
  std::vector<cpu_set_t> set(kMaxCpus / CPU_SETSIZE);
  const std::size_t bytes = set.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(getpid(), bytes, set.data()) != 0) return {0};
  std::vector<int> cpus;
  for (int cpu = 0; cpu < kMaxCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, set.data())) cpus.push_back(cpu);
  }
  return cpus;
}

int usable_cpus() {
  const auto allowed = static_cast<double>(allowed_cpus().size());
  return std::max(1, static_cast<int>(std::min(allowed, HostFiles().cgroup_cpus().value_or(allowed))));
}

std::uint64_t available_memory() {
  const HostFiles files;
  const std::optional<std::int64_t> kilobytes = files.number_field("/proc/meminfo", "MemAvailable");
  const std::int64_t bytes =
      kilobytes ? *kilobytes * 1024 : sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return static_cast<std::uint64_t>(std::min(bytes, files.cgroup_free_memory().value_or(bytes)));
}

std::size_t share_of_address_space(std::size_t wanted, int parts) {
  return std::min<std::uint64_t>(wanted, address_space_limit() / parts >> 20 << 20);
}

int jobs_in_address_space(std::uint64_t bytes) {
  constexpr std::uint64_t kOfThread = 192 << 20;  // its stack, and what malloc reserves for it
  const std::uint64_t limit = address_space_limit();
  const std::uint64_t used = HostFiles().number_field("/proc/self/status", "VmSize").value_or(0) * 1024;
  const std::uint64_t jobs = (limit - std::min(limit, used)) / (bytes + kOfThread);
  return static_cast<int>(std::clamp<std::uint64_t>(jobs, 1, std::numeric_limits<int>::max()));
}

ThreadLimit thread_limit() {
  const HostFiles files;
  ThreadLimit limit{std::numeric_limits<int>::max(), ""};
  const auto bound = [&](std::optional<std::int64_t> threads, std::int64_t taken, const char* remedy) {
    if (threads && *threads - taken < limit.threads)
      limit = {std::max<std::int64_t>(0, *threads - taken), remedy};
  };
  // The fourth field of /proc/loadavg is RUNNABLE/EXISTING.
  const std::string load = files.text("/proc/loadavg").value_or("");
  const std::size_t slash = load.find('/');
  const std::int64_t existing = slash == std::string::npos ? 0 : std::strtoll(&load[slash + 1], nullptr, 10);
  bound(files.number("/proc/sys/kernel/threads-max"), existing, "raise `sysctl kernel.threads-max`");
  bound(files.number("/proc/sys/kernel/pid_max"), existing, "raise `sysctl kernel.pid_max`");
  bound(files.cgroup_free_tasks(), 0, "raise the control group's pids.max (systemd's TasksMax)");
  if (const std::optional<std::int64_t> mappings = files.number("/proc/sys/vm/max_map_count")) {
    bound((*mappings - kSpareMappings) / kMappingsPerThread, 0, "raise `sysctl vm.max_map_count`");
  }
  rlimit processes{};
  if (getuid() != 0 && getrlimit(RLIMIT_NPROC, &processes) == 0 && processes.rlim_cur != RLIM_INFINITY) {
    bound(static_cast<std::int64_t>(processes.rlim_cur), 0, "raise `ulimit -u`");
  }
  return limit;
}

std::int64_t free_descriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit raised{files.rlim_max, files.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
  std::error_code ignored;
  const auto open = std::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored), {});
  return static_cast<std::int64_t>(std::min<rlim_t>(files.rlim_cur, std::numeric_limits<int>::max())) - open;
}

}  // namespace contend
