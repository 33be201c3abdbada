#include "commands/doctor/doctor.hpp"

#include <fmt/format.h>

namespace contend {
namespace {

constexpr double kBytesPerGigabyte = 1 << 30;
constexpr double kMinGigabytes = 5;  // the largest default pool, and some more
constexpr std::int64_t kMinThreads = 15000;
constexpr std::int64_t kMinFiles = 16384;
constexpr double kMaxSpread = 0.05;
constexpr double kMaxLostShare = 0.02;

HostCheck make_check(std::string name, std::string found, bool bad, std::string warning, std::string remedy) {
  if (!bad) return {std::move(name), std::move(found)};
  return {std::move(name), std::move(found), std::move(warning), std::move(remedy)};
}

std::string text_or_unknown(const Json& fact) {
  return fact.is_string() ? fact.get<std::string>() : "unknown";
}

HostCheck check_cpu_set(const Json& facts) {
  const Json& topology = facts.at("topology");
  const int threads = topology.at("threads");
  return make_check(
      "CPU set",
      fmt::format("{} of {} online (sockets {}, cores {}, threads {})",
                  text_or_unknown(facts.at("cpus").at("allowed")), facts.at("cpus").at("online").dump(),
                  topology.at("sockets").dump(), topology.at("cores").dump(), threads),
      threads < 8, "with so few CPUs, clients mostly take turns and rarely contend",
      "widen the CPU set, use a larger host, or simulate one with --machine");
}

HostCheck check_quota(const Json& facts) {
  const Json& quota = facts.at("cpus").at("quota");
  if (quota.is_null()) return {"CPU quota", "none"};
  return make_check("CPU quota", fmt::format("{:g} CPUs", quota.get<double>()),
                    quota < facts.at("topology").at("threads"),
                    "the control group stops all clients whenever its quota runs out, lock holders included",
                    "replace the quota with a CPU set (docker --cpuset-cpus, systemd AllowedCPUs)");
}

HostCheck check_governor(const Json& facts) {
  const Json& governor = facts.at("governor");
  return make_check("governor", text_or_unknown(governor), !governor.is_null() && governor != "performance",
                    "the clock rate follows the load, so clients that sleep also compute more slowly",
                    "run `cpupower frequency-set -g performance` as root");
}

HostCheck check_turbo(const Json& facts) {
  const Json& turbo = facts.at("turbo");
  return make_check("turbo",
                    turbo.is_null() ? "unknown"
                    : turbo == true ? "on"
                                    : "off",
                    turbo == true,
                    "a few clients run at a higher clock rate than many, which looks like poor scaling",
                    "write 1 to intel_pstate/no_turbo or 0 to cpufreq/boost, under /sys/devices/system/cpu");
}

HostCheck check_virtualization(const Json& facts) {
  const bool guest = facts.at("virtual_machine");
  return make_check(
      "virtualization", guest ? "a virtual machine" : "none found", guest,
      "the hypervisor may preempt a lock holder, and may hide the clock rate and the real topology",
      "use bare metal or dedicated CPUs; here, trust only ratios within one sweep");
}

HostCheck check_clock(const Json& facts) {
  const std::string source = text_or_unknown(facts.at("clock_source"));
  return make_check("clock source", source,
                    source == "hpet" || source == "acpi_pm" || source == "xen" || source == "jiffies",
                    "reading the time is slow or coarse, and every transaction is timed",
                    "write tsc to /sys/devices/system/clocksource/clocksource0/current_clocksource");
}

HostCheck check_counters(const Json& facts) {
  const Json& counters = facts.at("counters");
  const bool software = counters.at("software");
  return make_check(
      "counters",
      counters.at("hardware") == true ? "hardware and software"
      : software                      ? "software only"
                                      : "none",
      counters.at("hardware") == false, "--counters reports cycles, instructions and cache misses as null",
      software ? "give the virtual machine a PMU, or use bare metal"
               : "allow perf_event_open: see perf_event_paranoid, or give the container CAP_PERFMON");
}

HostCheck check_perf_event_paranoid(const Json& facts) {
  const Json& level = facts.at("counters").at("perf_event_paranoid");
  const bool exempt = facts.at("counters").at("kernel");
  return make_check("perf_event_paranoid", level.is_null() ? "unknown" : level.dump(), level > 1 && !exempt,
                    "this user cannot count in the kernel, so context switches and migrations are null",
                    "run `sysctl kernel.perf_event_paranoid=1` as root");
}

HostCheck check_memory_size(const Json& facts) {
  const double available = facts.at("memory").at("available_bytes").get<double>() / kBytesPerGigabyte;
  const double total = facts.at("memory").at("total_bytes").get<double>() / kBytesPerGigabyte;
  return make_check("memory", fmt::format("{:.1f} of {:.1f} GB available", available, total),
                    available < kMinGigabytes, "a pool of 4GB does not fit",
                    "free memory, raise the control group's limit, or --set a smaller shared_buffers");
}

HostCheck check_huge_pages(const Json& facts) {
  const Json& pages = facts.at("huge_pages");
  const Json& free = pages.at("free");
  return make_check(
      "huge pages",
      fmt::format("transparent: {}; reserved and free: {}", text_or_unknown(pages.at("transparent")),
                  free.is_null() ? "unknown" : free.dump()),
      pages.at("transparent") == "never" && !(free > 0),
      "with a large buffer pool, TLB misses hide the cost of the locks",
      "write madvise to /sys/kernel/mm/transparent_hugepage/enabled; for `pg`, set vm.nr_hugepages");
}

HostCheck check_open_files(const Json& facts) {
  const Json& files = facts.at("limits").at("open_files");
  return make_check("open files", files.dump(), files < kMinFiles,
                    "in a large sweep, --counters covers only some clients and `pg` runs out of connections",
                    "raise `ulimit -Hn` (LimitNOFILE, docker --ulimit nofile)");
}

HostCheck check_threads(const Json& facts) {
  const Json& limits = facts.at("limits");
  return make_check("threads", limits.at("threads").dump() + " more", limits.at("threads") < kMinThreads,
                    fmt::format("a sweep cannot reach {} clients", kMinThreads), limits.at("threads_remedy"));
}

HostCheck check_load(const Json& facts) {
  const Json& load = facts.at("load_average");
  return make_check("load average", load.is_null() ? "unknown" : load.dump(), load > 0.5,
                    "other programs have been running within the last minute",
                    "stop them (see `top`), and wait a minute");
}

HostCheck check_noise(const Json& facts) {
  const double spread = facts.at("noise").at("spread");
  const double lost = facts.at("noise").at("lost_share");
  return make_check("noise",
                    fmt::format("{:.1f}% spread, {:.1f}% of the time lost", spread * 100, lost * 100),
                    spread > kMaxSpread || lost > kMaxLostShare,
                    "the time of a fixed computation varies, so small differences are hard to measure",
                    "fix the warnings above, raise --repeats, and check the confidence intervals");
}

}  // namespace

std::vector<HostCheck> examine_host(const Json& facts) {
  std::vector<HostCheck> checks{{"processor", text_or_unknown(facts.at("cpu"))},
                                {"kernel", text_or_unknown(facts.at("kernel"))}};
  for (const auto check : {check_cpu_set, check_quota, check_governor, check_turbo, check_virtualization,
                           check_clock, check_counters, check_perf_event_paranoid, check_memory_size,
                           check_huge_pages, check_open_files, check_threads, check_load, check_noise}) {
    checks.push_back(check(facts));
  }
  return checks;
}

}  // namespace contend
