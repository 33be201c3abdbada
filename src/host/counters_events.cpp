// Resolves the names of events, and finds out which of them this user can count on this host.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <perfmon/pfmlib_perf_event.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <span>

#include "host/counters.hpp"
#include "host/host_files.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

using Access = CounterEvent::Access;

constexpr std::size_t kMaxEvents = 64;

// The names of `perf list`. libpfm4 does not know the hardware events on a host that lacks them, but a
// command that is valid on one host must not be a usage error on another.
struct CommonEvent {
  const char* name;
  const char* pfm_name;
  bool software;
  bool by_default;
  const char* description;
};

constexpr std::array<CommonEvent, 20> kCommonEvents{{
    {"cycles", "PERF_COUNT_HW_CPU_CYCLES", false, true, "processor cycles"},
    {"instructions", "PERF_COUNT_HW_INSTRUCTIONS", false, true, "instructions retired"},
    {"cache-misses", "PERF_COUNT_HW_CACHE_MISSES", false, true, "misses in the last level of cache"},
    {"branch-misses", "PERF_COUNT_HW_BRANCH_MISSES", false, true, "mispredicted branches"},
    {"cpu-cycles", "PERF_COUNT_HW_CPU_CYCLES", false, false, "the same as cycles"},
    {"ref-cycles", "PERF_COUNT_HW_REF_CPU_CYCLES", false, false, "cycles at the nominal frequency"},
    {"cache-references", "PERF_COUNT_HW_CACHE_REFERENCES", false, false,
     "accesses to the last level of cache"},
    {"branches", "PERF_COUNT_HW_BRANCH_INSTRUCTIONS", false, false, "branches retired"},
    {"stalled-cycles-frontend", "PERF_COUNT_HW_STALLED_CYCLES_FRONTEND", false, false,
     "cycles without issue"},
    {"stalled-cycles-backend", "PERF_COUNT_HW_STALLED_CYCLES_BACKEND", false, false,
     "cycles without retirement"},
    {"L1-dcache-load-misses", "PERF_COUNT_HW_CACHE_L1D:READ:MISS", false, false, "loads that miss level 1"},
    {"LLC-load-misses", "PERF_COUNT_HW_CACHE_LL:READ:MISS", false, false, "loads that miss the last level"},
    {"dTLB-load-misses", "PERF_COUNT_HW_CACHE_DTLB:READ:MISS", false, false, "loads that miss the TLB"},
    {"task-clock", "PERF_COUNT_SW_TASK_CLOCK", true, true, "nanoseconds on a CPU"},
    {"context-switches", "PERF_COUNT_SW_CONTEXT_SWITCHES", true, true, "times a client left its CPU"},
    {"cpu-migrations", "PERF_COUNT_SW_CPU_MIGRATIONS", true, true, "moves to another CPU"},
    {"page-faults", "PERF_COUNT_SW_PAGE_FAULTS", true, true, "page faults"},
    {"minor-faults", "PERF_COUNT_SW_PAGE_FAULTS_MIN", true, false, "page faults served from memory"},
    {"major-faults", "PERF_COUNT_SW_PAGE_FAULTS_MAJ", true, false, "page faults that needed I/O"},
    {"cpu-clock", "PERF_COUNT_SW_CPU_CLOCK", true, false, "nanoseconds on a CPU, by the CPU's timer"},
}};

void initialize_pfm() {
  static const int status = pfm_initialize();
  if (status != PFM_SUCCESS) {
    throw HostError(fmt::format("libpfm4 cannot start: {}; run without --counters", pfm_strerror(status)));
  }
}

// Such an event can be opened without permission to count in the kernel, but then wrongly reads 0.
bool happens_only_in_kernel(const perf_event_attr& attributes) {
  if (attributes.exclude_user != 0 || attributes.type == PERF_TYPE_TRACEPOINT) return true;
  return attributes.type == PERF_TYPE_SOFTWARE && (attributes.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                   attributes.config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

Access try_access(CounterEvent event, bool kernel_only) {
  for (const Access access : {Access::full, Access::user_only}) {
    event.access = access;
    if (!open_counters(event, 0, Counters::Scope::tasks_only).empty())
      return access == Access::user_only && kernel_only ? Access::forbidden : access;
    if (errno != EACCES && errno != EPERM) return Access::unsupported;
  }
  return Access::forbidden;
}

std::vector<std::byte> bytes_of(const perf_event_attr& attributes) {
  const auto bytes = std::as_bytes(std::span(&attributes, 1));
  return {bytes.begin(), bytes.end()};
}

// Fills in `event` and returns libpfm4's status.
int encode_event(const std::string& pfm_name, CounterEvent& event) {
  initialize_pfm();
  perf_event_attr attributes{};
  pfm_perf_encode_arg_t request{.attr = &attributes, .size = sizeof request};
  const int status =
      pfm_get_os_event_encoding(pfm_name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
  if (status != PFM_SUCCESS) return status;
  attributes.exclude_guest = 0;  // which some processors refuse
  event.software = attributes.type == PERF_TYPE_SOFTWARE;
  event.encodings = {bytes_of(attributes)};
  const bool kernel_only = happens_only_in_kernel(attributes);
  const std::vector<std::uint32_t> pmus = hybrid_pmus(HostFiles());
  // An old kernel cannot be told which PMU is to count a generic event, and chooses one itself.
  const CounterEvent everywhere = on_each_pmu(event, pmus);
  event.on_one_kind_of_core = !pmus.empty() && !event.software;
  if (try_access(everywhere, kernel_only) != Access::unsupported) event = everywhere;
  event.access =
      kernel_only && attributes.exclude_kernel != 0 ? Access::never_happens : try_access(event, kernel_only);
  return status;
}

// The events of the processor's cores and of the kernel. Those of the uncore cannot be counted per task.
std::vector<OfferedCounter> pfm_events(pfm_pmu_type_t type) {
  initialize_pfm();
  std::vector<OfferedCounter> events;
  for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
    pfm_pmu_info_t pmu{.size = sizeof pmu};
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &pmu) != PFM_SUCCESS) continue;
    if (pmu.is_present == 0 || pmu.type != type) continue;
    for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index)) {
      pfm_event_info_t info{.size = sizeof info};
      if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS) continue;
      events.push_back({info.name, pmu.name, info.desc != nullptr ? info.desc : ""});
    }
  }
  return events;
}

[[noreturn]] void reject_event(const std::string& name, int status) {
  const std::string shown = abbreviate(name);
  if (status != PFM_ERR_NOTFOUND) {
    throw InputError(fmt::format("--counters: '{}': {}; an event is written NAME[:MASK][:u|:k]", shown,
                                 pfm_strerror(status)));
  }
  std::vector<std::string> known = names_of(kCommonEvents);
  std::vector<std::string> nearest = nearest_names(shown, known);
  if (nearest.empty()) nearest = nearest_names(shown, names_of(pfm_events(PFM_PMU_TYPE_CORE)));
  if (nearest.size() > 5) nearest.resize(5);
  const std::string hint =
      nearest.empty() ? "." : fmt::format("; did you mean '{}'?", fmt::join(nearest, "' or '"));
  throw InputError(
      fmt::format("unknown counter '{}'{} `contend list counters` shows what this host offers", shown, hint));
}

// Whether this is one of the kernel's generic hardware events, which libpfm4 knows only on a host with a PMU.
bool is_generic_hardware_name(const std::string& lower) {
  constexpr std::array kPrefixes{"perf_count_hw_", "l1-dcache-", "l1-icache-", "llc-",
                                 "dtlb-",          "itlb-",      "node-"};
  return lower == "branch-instructions" || lower == "bus-cycles" ||
         std::ranges::any_of(kPrefixes, [&](const char* prefix) { return lower.starts_with(prefix); });
}

CounterEvent resolve_event(const std::string& name) {
  const std::size_t base_end = std::min(name.find(':'), name.size());
  const std::string base = to_lower(name.substr(0, base_end));
  const auto* common = std::ranges::find_if(
      kCommonEvents, [&](const CommonEvent& known) { return to_lower(known.name) == base; });
  const bool is_common = common != kCommonEvents.end();
  CounterEvent event{.name = name, .software = is_common && common->software};
  const int status = encode_event(is_common ? common->pfm_name + name.substr(base_end) : name, event);
  if (status == PFM_SUCCESS || (status == PFM_ERR_NOTFOUND && is_common)) return event;
  if (status == PFM_ERR_NOTFOUND && is_generic_hardware_name(base) && !resolve_event("cycles").countable()) {
    return event;
  }
  reject_event(name, status);
}

std::string names_with(const std::vector<CounterEvent>& events, Access access) {
  std::vector<std::string> names;
  for (const CounterEvent& event : events) {
    // Clocks count in full even without permission to count in the kernel.
    const bool whole = access == Access::user_only && event.name.find("-clock") != std::string::npos;
    if (event.access == access && !whole) names.push_back(event.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string why_unsupported() {
  if (resolve_event("task-clock").access == Access::unsupported) return "this kernel has no perf events";
  if (resolve_event("cycles").countable()) return "this processor cannot count them for one thread";
  return "this host has no hardware counters (a virtual machine needs a virtual PMU)";
}

std::string why_forbidden() {
  const std::optional<std::int64_t> level = HostFiles().number("/proc/sys/kernel/perf_event_paranoid");
  if (level > 1 && geteuid() != 0) {
    return fmt::format("perf_event_paranoid is {} (run `sysctl kernel.perf_event_paranoid=1` as root)",
                       *level);
  }
  return "perf_event_open is denied (a container needs CAP_PERFMON)";
}

}  // namespace

std::vector<CounterEvent> resolve_counters(std::string_view text) {
  std::vector<std::string> names;
  if (trim(text).empty()) {
    for (const CommonEvent& common : kCommonEvents) {
      if (common.by_default) names.emplace_back(common.name);
    }
  } else {
    names = split(text, ',');
  }
  if (names.size() > kMaxEvents)
    throw InputError(fmt::format("--counters takes at most {} events", kMaxEvents));
  std::vector<CounterEvent> events;
  for (const std::string& name : names) {
    if (name.empty())
      throw InputError("--counters has an empty name; write it like --counters=cycles,task-clock");
    if (std::ranges::count(events, name, &CounterEvent::name) == 0) events.push_back(resolve_event(name));
  }
  return events;
}

// The PMU of a kind of core lists its CPUs in the file `cpus`. Those of the uncore have `cpumask` instead.
std::vector<std::uint32_t> hybrid_pmus(const HostFiles& files) {
  std::vector<std::uint32_t> types;
  for (const std::string& device : files.entries("/sys/bus/event_source/devices")) {
    const std::optional<std::int64_t> type = files.number(device + "/type");
    if (type && !files.text(device + "/cpus").value_or("").empty())
      types.push_back(static_cast<std::uint32_t>(*type));
  }
  return types.size() > 1 ? types : std::vector<std::uint32_t>();
}

CounterEvent on_each_pmu(CounterEvent event, const std::vector<std::uint32_t>& pmus) {
  constexpr int kPmuTypeShift = 32;  // PERF_PMU_TYPE_SHIFT, which libpfm4's headers lack
  if (pmus.empty() || event.software) return event;
  perf_event_attr attributes{};
  std::memcpy(&attributes, event.encodings.at(0).data(),
              std::min(sizeof attributes, event.encodings[0].size()));
  if (attributes.type != PERF_TYPE_HARDWARE && attributes.type != PERF_TYPE_HW_CACHE) {
    event.on_one_kind_of_core = attributes.type != PERF_TYPE_TRACEPOINT;
    return event;
  }
  event.encodings.clear();
  for (const std::uint64_t pmu : pmus) {
    perf_event_attr on_pmu = attributes;
    on_pmu.config |= pmu << kPmuTypeShift;
    event.encodings.push_back(bytes_of(on_pmu));
  }
  return event;
}

std::string explain_missing_counters(const std::vector<CounterEvent>& events) {
  const std::string unsupported = names_with(events, Access::unsupported);
  const std::string forbidden = names_with(events, Access::forbidden);
  const std::string partial = names_with(events, Access::user_only);
  std::vector<std::string> restricted;
  if (!forbidden.empty()) restricted.push_back("cannot count " + forbidden);
  if (!partial.empty()) restricted.push_back("only user mode is counted for " + partial);
  std::vector<std::string> clauses;
  if (!unsupported.empty())
    clauses.push_back(fmt::format("cannot count {}: {}", unsupported, why_unsupported()));
  if (!restricted.empty())
    clauses.push_back(fmt::format("{}: {}", fmt::join(restricted, ", and "), why_forbidden()));
  if (const std::string never = names_with(events, Access::never_happens); !never.empty())
    clauses.push_back(
        fmt::format("cannot count {}: that happens only in the kernel, so leave out :u", never));
  for (const CounterEvent& event : events) {
    if (!event.countable() || !event.on_one_kind_of_core) continue;
    clauses.push_back(event.name +
                      " is counted on only one kind of this processor's cores, and is scaled up (run contend "
                      "on that kind with `taskset`)");
  }
  return fmt::format("{}", fmt::join(clauses, "; "));
}

std::vector<OfferedCounter> offered_counters() {
  std::vector<OfferedCounter> offered;
  for (const CommonEvent& common : kCommonEvents) {
    if (!resolve_event(common.name).countable()) continue;
    offered.push_back(
        {common.name, common.software ? "software" : "hardware", common.description, common.by_default});
  }
  // libpfm4 goes by the processor's model, which a guest without counters reports too.
  if (resolve_event("cycles").countable()) {
    std::ranges::move(pfm_events(PFM_PMU_TYPE_CORE), std::back_inserter(offered));
  }
  return offered;
}

}  // namespace contend
