#include "calibrate/calibrate.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <system_error>

#include "calibrate/layout.hpp"
#include "calibrate/probes.hpp"
#include "host/host.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::calibrate {
namespace {

constexpr std::uint64_t kMinMemory = 512 << 20;

Layout layout_of(const HostCpus& cpus) {
  const HostTopology host = host_topology();
  const int cores = host.cores;
  Layout layout{.sockets = host.sockets};
  if (layout.sockets > spec_of("sockets").max) {
    layout.doubts.push_back(
        fmt::format("this host reports {} sockets, as a guest may with one for each CPU; the profile has one",
                    layout.sockets));
    layout.sockets = 1;
  }
  layout.cores = std::max(1, cores / layout.sockets);
  layout.dies = std::clamp(host.dies / layout.sockets, 1,
                           std::min(static_cast<int>(spec_of("dies").max), layout.cores));
  layout.threads = static_cast<int>(std::lround(static_cast<double>(cpus.size()) / cores));
  if (const int modelled = layout.sockets * layout.cores * layout.threads; modelled != std::ssize(cpus)) {
    layout.doubts.push_back(
        fmt::format("a profile's sockets and cores are all alike, so it has {} threads for this host's {}",
                    modelled, cpus.size()));
  }
  return layout;
}

// Records the topology in the draft, and returns a description such as "2 sockets, 36 cores, 72 threads".
std::string take_topology(const Layout& layout, const std::string& how, Draft& draft) {
  draft.measure("sockets", layout.sockets, how);
  draft.measure("dies", layout.dies, how);
  draft.measure("cores", layout.cores, how);
  draft.measure("threads", layout.threads, how);
  draft.warnings.insert(draft.warnings.end(), layout.doubts.begin(), layout.doubts.end());
  const MachineParameters& parameters = draft.profile.parameters;
  return fmt::format("{}, {}, {}", counted(layout.sockets, "socket"),
                     counted(parameters.total_cores(), "core"),
                     counted(parameters.total_threads(), "thread"));
}

// On some processors the C library does not know the cache sizes, and the base profile's are kept.
void take_cache_sizes(Draft& draft) {
  const auto core = static_cast<double>(sysconf(_SC_LEVEL2_CACHE_SIZE));
  const auto shared = static_cast<double>(sysconf(_SC_LEVEL3_CACHE_SIZE));
  if (core > 0)
    draft.measure("core_cache_kb", core / (1 << 10), "the level 2 cache that the processor reports");
  if (shared > 0)
    draft.measure("shared_cache_mb", shared / (1 << 20), "the level 3 cache that the processor reports");
}

}  // namespace

Draft calibrate_host(const MachineProfile& base) {
  if (available_memory() < kMinMemory) {
    throw HostError(fmt::format(
        "calibrating needs {} MB of memory, and {} MB are available; free some, or use --from-csv",
        kMinMemory >> 20, available_memory() >> 20));
  }
  Draft draft(base);
  const HostCpus cpus = host_cpus();
  const std::string topology = take_topology(layout_of(cpus), "the CPUs that the process may use", draft);
  draft.profile.name = "host";
  draft.profile.description = fmt::format("{}: {}", host_facts().value("cpu", "This host"), topology);
  draft.profile.check();
  take_cache_sizes(draft);
  if (usable_cpus() < std::ssize(cpus))
    draft.warnings.emplace_back(
        "a CPU quota keeps this process from using all its CPUs at once; the profile has no quota");
  try {
    probe_core(cpus, draft);
    probe_slowdowns(cpus, draft);
    probe_lines(cpus, draft);
    probe_kernel(cpus, draft);
    probe_server(cpus, draft);
  } catch (const std::system_error& error) {
    throw HostError(fmt::format("cannot start a thread: {}; raise `ulimit -u`", error.what()));
  }
  draft.finish();
  probe_engine(draft);
  return draft;
}

Draft calibrate_from_csv(const std::string& path, std::optional<int> sockets, const MachineProfile& base) {
  Draft draft(base);
  const Layout layout =
      infer_layout(read_latency_matrix(read_user_text(path), source_name(path), draft.warnings), sockets);
  const std::string siblings =
      layout.sibling_ns ? fmt::format("; {:.1f} ns between siblings", *layout.sibling_ns) : "";
  const std::string topology = take_topology(layout, "from the clusters of the latencies", draft);
  draft.profile.sources["threads"].note += siblings;
  draft.profile.name = path == "-" ? "csv" : std::filesystem::path(path).stem().string();
  draft.profile.description = "From core-to-core latencies: " + topology;
  const char* how = "the median of such pairs, by core-to-core-latency";
  if (layout.near_ns) draft.measure("near_latency_ns", layout.near_ns, how);
  if (layout.far_ns) draft.measure("far_latency_ns", layout.far_ns, how);
  if (layout.remote_ns) draft.measure("remote_latency_ns", layout.remote_ns, how);
  draft.finish();
  return draft;
}

TextTable summary_of(const Draft& draft) {
  const MachineProfile& profile = draft.profile;
  TextTable table{.title = fmt::format("{}: {}", profile.name, profile.description),
                  .headings = {"measured", "value", "how"}};
  for (const ParameterSpec& spec : parameter_specs()) {
    if (!draft.measured.contains(spec.name)) continue;
    table.rows.push_back(
        {spec.name, fmt::format("{}", profile.parameters.*spec.member), profile.sources.at(spec.name).note});
  }
  table.footnotes.push_back(fmt::format("The other {} parameters are taken from {}, and marked so.",
                                        parameter_specs().size() - table.rows.size(), draft.base.name));
  return table;
}

}  // namespace contend::calibrate
