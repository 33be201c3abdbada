// Describes the host. A fact that the kernel does not report is null.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <set>

#include "host/counters.hpp"
#include "host/host.hpp"
#include "host/host_files.hpp"
#include "host/topology.hpp"
#include "support/json.hpp"
#include "support/json_text.hpp"
#include "support/random.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr int kQuickNoiseSamples = 200;
constexpr int kStepsPerNoiseSample = 20000;

// Formats CPUs as taskset does, such as 0-3,8.
std::string cpu_list(const std::vector<int>& cpus) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    ranges.push_back(first == last ? fmt::to_string(cpus[first])
                                   : fmt::format("{}-{}", cpus[first], cpus[last]));
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

Json governors(const HostFiles& files) {
  std::set<std::string> names;
  for (const int cpu : allowed_cpus()) {
    const auto name = files.text(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu));
    if (name) names.insert(*name);
  }
  return names.empty() ? Json() : Json(fmt::format("{}", fmt::join(names, ",")));
}

Json turbo(const HostFiles& files) {
  if (const auto off = files.number("/sys/devices/system/cpu/intel_pstate/no_turbo")) return *off == 0;
  if (const auto on = files.number("/sys/devices/system/cpu/cpufreq/boost")) return *on != 0;
  return {};
}

// Only x86 has a CPU flag for this. Elsewhere, the firmware's vendor and product names reveal a guest.
bool is_virtual_machine(const HostFiles& files) {
  const std::vector<std::string> flags = split(files.field("/proc/cpuinfo", "flags").value_or(""), ' ');
  if (std::ranges::count(flags, "hypervisor") > 0 || files.text("/sys/hypervisor/type")) return true;
  const std::string product = to_lower(files.text("/sys/class/dmi/id/sys_vendor").value_or("") + " " +
                                       files.text("/sys/class/dmi/id/product_name").value_or(""));
  const auto mentions = [&](const char* word) { return product.find(word) != std::string::npos; };
  return !mentions("metal") &&
         std::ranges::any_of(std::array{"qemu", "kvm", "vmware", "virtual", "amazon ec2", "google"},
                             mentions);
}

// The kernel puts the current choice in brackets: "always [madvise] never".
Json bracketed_choice(const std::optional<std::string>& choices) {
  const std::size_t open = choices ? choices->find('[') : std::string::npos;
  if (open == std::string::npos) return {};
  return choices->substr(open + 1, choices->find(']') - open - 1);
}

Json counter_facts(const HostFiles& files) {
  const std::vector<CounterEvent> events = resolve_counters("");
  const auto offers = [&](bool software) {
    return std::ranges::any_of(
        events, [&](const CounterEvent& e) { return e.software == software && e.countable(); });
  };
  const std::string missing = explain_missing_counters(events);
  return {{"hardware", offers(false)},
          {"software", offers(true)},
          {"kernel", resolve_counters("context-switches").front().countable()},
          {"perf_event_paranoid", or_null(files.number("/proc/sys/kernel/perf_event_paranoid"))},
          {"missing", missing.empty() ? Json() : Json(missing)}};
}

Json limit_facts() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const ThreadLimit threads = thread_limit();
  return {{"open_files", files.rlim_max}, {"threads", threads.threads}, {"threads_remedy", threads.remedy}};
}

Json load_average() {
  double load = 0;
  return getloadavg(&load, 1) == 1 ? Json(std::round(load * 100) / 100) : Json();
}

}  // namespace

Json topology_facts() {
  const HostTopology topology = host_topology();
  return {{"sockets", topology.sockets}, {"cores", topology.cores}, {"threads", topology.threads}};
}

// A changing clock rate or a busy sibling widens the spread. Preemption and steal time make a few samples
// very long, which shows only in the share of time lost.
Json measure_noise(int samples) {
  std::vector<double> seconds;
  volatile std::uint64_t kept = 1;
  for (int sample = 0; sample < samples; ++sample) {
    const auto start = std::chrono::steady_clock::now();
    std::uint64_t value = kept;
    for (int step = 0; step < kStepsPerNoiseSample; ++step) value = mix(value);
    kept = value;
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  const auto percentile = [&](std::size_t percent) { return seconds[seconds.size() * percent / 100]; };
  const auto rounded = [](double value) { return std::round(value * 1e4) / 1e4; };
  const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  return {{"seconds", rounded(total)},
          {"spread", rounded((percentile(90) - percentile(10)) / percentile(50))},
          {"lost_share", rounded(std::max(0.0, 1 - percentile(50) * samples / total))}};
}

Json host_facts() {
  const HostFiles files;
  utsname system{};
  uname(&system);
  return {
      {"cpu", files.field("/proc/cpuinfo", "model name").value_or(system.machine)},
      {"kernel", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
      {"topology", topology_facts()},
      {"cpus",
       {{"online", sysconf(_SC_NPROCESSORS_ONLN)},
        {"allowed", cpu_list(allowed_cpus())},
        {"quota", or_null(files.cgroup_cpus())},
        {"usable", usable_cpus()}}},
      {"governor", governors(files)},
      {"turbo", turbo(files)},
      {"virtual_machine", is_virtual_machine(files)},
      {"clock_source",
       or_null(files.text("/sys/devices/system/clocksource/clocksource0/current_clocksource"))},
      {"counters", counter_facts(files)},
      {"memory",
       {{"total_bytes", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)},
        {"available_bytes", available_memory()}}},
      {"huge_pages",
       {{"transparent", bracketed_choice(files.text("/sys/kernel/mm/transparent_hugepage/enabled"))},
        {"free", or_null(files.number_field("/proc/meminfo", "HugePages_Free"))}}},
      {"limits", limit_facts()},
      {"load_average", load_average()},
      {"noise", measure_noise(kQuickNoiseSamples)},
  };
}

}  // namespace contend
