#include "host/doctor.hpp"

#include <fmt/format.h>

namespace contend {
namespace {

constexpr double kBytesPerGigabyte = 1 << 30;
constexpr double kMinGigabytes = 5;  // the largest default pool, and some more
constexpr std::int64_t kMinThreads = 15000;
constexpr std::int64_t kMinFiles = 16384;
constexpr double kMaxSpread = 0.05;
constexpr double kMaxLostShare = 0.02;

// A check, with the warning and the remedy that apply if the host fails it.
struct Rule {
  std::string name;
  std::string found;
  bool failed;
  std::string warning;
  std::string remedy;
};

std::string text_of(const Json& fact) {
  return fact.is_null() ? "unknown" : fact.is_string() ? fact.get<std::string>() : fact.dump();
}

std::vector<Rule> cpu_rules(const Json& facts) {
  const Json& topology = facts.at("topology");
  const Json& cpus = facts.at("cpus");
  const Json& quota = cpus.at("quota");
  const Json& governor = facts.at("governor");
  const Json& turbo = facts.at("turbo");
  const int threads = topology.at("threads");
  const bool guest = facts.at("virtual_machine");
  const std::string cpu_set = fmt::format(
      "{} of {} online (sockets {}, cores {}, threads {})", text_of(cpus.at("allowed")),
      text_of(cpus.at("online")), text_of(topology.at("sockets")), text_of(topology.at("cores")), threads);
  return {{"CPU set", cpu_set, threads < 8, "with so few CPUs, clients mostly take turns and rarely contend",
           "widen the CPU set, use a larger host, or simulate one with --machine"},
          {"CPU quota", quota.is_null() ? "none" : fmt::format("{:g} CPUs", quota.get<double>()),
           !quota.is_null() && quota < threads,
           "the control group stops all clients whenever its quota runs out, lock holders included",
           "replace the quota with a CPU set (docker --cpuset-cpus, systemd AllowedCPUs)"},
          {"governor", text_of(governor), !governor.is_null() && governor != "performance",
           "the clock rate follows the load, so clients that sleep also compute more slowly",
           "run `cpupower frequency-set -g performance` as root"},
          {"turbo", turbo.is_null() ? "unknown" : (turbo == true ? "on" : "off"), turbo == true,
           "a few clients run at a higher clock rate than many, which looks like poor scaling",
           "write 1 to intel_pstate/no_turbo or 0 to cpufreq/boost, under /sys/devices/system/cpu"},
          {"virtualization", guest ? "a virtual machine" : "none found", guest,
           "the hypervisor may preempt a lock holder, and may hide the clock rate and the real topology",
           "use bare metal or dedicated CPUs; here, trust only ratios within one sweep"}};
}

std::vector<Rule> clock_and_counter_rules(const Json& facts) {
  const std::string clock = text_of(facts.at("clock_source"));
  const Json& counters = facts.at("counters");
  const Json& level = counters.at("perf_event_paranoid");
  const bool hardware = counters.at("hardware");
  const bool software = counters.at("software");
  return {
      {"clock source", clock, clock == "hpet" || clock == "acpi_pm" || clock == "xen" || clock == "jiffies",
       "reading the time is slow or coarse, and every transaction is timed",
       "write tsc to /sys/devices/system/clocksource/clocksource0/current_clocksource"},
      {"counters", hardware ? "hardware and software" : (software ? "software only" : "none"), !hardware,
       "--counters reports cycles, instructions and cache misses as null",
       software ? "give the virtual machine a PMU, or use bare metal"
                : "allow perf_event_open: see perf_event_paranoid, or give the container CAP_PERFMON"},
      {"perf_event_paranoid", text_of(level), level > 1 && counters.at("kernel") == false,
       "this user cannot count in the kernel, so context switches and migrations are null",
       "run `sysctl kernel.perf_event_paranoid=1` as root"}};
}

std::vector<Rule> resource_rules(const Json& facts) {
  const double available = facts.at("memory").at("available_bytes").get<double>() / kBytesPerGigabyte;
  const double total = facts.at("memory").at("total_bytes").get<double>() / kBytesPerGigabyte;
  const Json& transparent = facts.at("huge_pages").at("transparent");
  const Json& reserved = facts.at("huge_pages").at("free");
  const Json& limits = facts.at("limits");
  return {{"memory", fmt::format("{:.1f} of {:.1f} GB available", available, total),
           available < kMinGigabytes, "a buffer pool of 4GB does not fit",
           "free memory, raise the control group's limit, or --set a smaller shared_buffers"},
          {"huge pages",
           fmt::format("transparent: {}; reserved and free: {}", text_of(transparent), text_of(reserved)),
           transparent == "never" && !(reserved > 0),
           "with a large buffer pool, TLB misses hide the cost of the locks",
           "write madvise to /sys/kernel/mm/transparent_hugepage/enabled; for `pg`, set vm.nr_hugepages"},
          {"open files", text_of(limits.at("open_files")), limits.at("open_files") < kMinFiles,
           "in a large sweep, --counters covers only some clients and `pg` runs out of connections",
           "raise `ulimit -Hn` (LimitNOFILE, docker --ulimit nofile)"},
          {"threads", text_of(limits.at("threads")) + " more", limits.at("threads") < kMinThreads,
           fmt::format("a sweep cannot reach {} clients", kMinThreads), limits.at("threads_remedy")}};
}

std::vector<Rule> noise_rules(const Json& facts) {
  const Json& load = facts.at("load_average");
  const double spread = facts.at("noise").at("spread");
  const double lost = facts.at("noise").at("lost_share");
  return {
      {"load average", text_of(load), load > 0.5, "other programs have been running within the last minute",
       "stop them (see `top`), and wait a minute"},
      {"noise", fmt::format("{:.1f}% spread, {:.1f}% of the time lost", spread * 100, lost * 100),
       spread > kMaxSpread || lost > kMaxLostShare,
       "the time of a fixed computation varies, so small differences are hard to measure",
       "fix the warnings above, or raise --repeats: four times as many runs halve a confidence interval"}};
}

}  // namespace

std::vector<HostCheck> examine_host(const Json& facts) {
  std::vector<HostCheck> checks{{"processor", text_of(facts.at("cpu"))},
                                {"kernel", text_of(facts.at("kernel"))}};
  for (const auto rules_of : {cpu_rules, clock_and_counter_rules, resource_rules, noise_rules}) {
    for (const auto& [name, found, failed, warning, remedy] : rules_of(facts))
      checks.push_back(failed ? HostCheck{name, found, warning, remedy} : HostCheck{name, found});
  }
  return checks;
}

}  // namespace contend
