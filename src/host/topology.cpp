#include "host/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <map>
#include <memory>

#include "host/host.hpp"

namespace contend {
namespace {

std::vector<HostCpu> located_cpus(const std::vector<int>& allowed) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return {};
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  if (hwloc_topology_load(topology) != 0) return {};
  std::map<hwloc_obj_type_t, std::map<hwloc_obj_t, int>> numbers;
  const auto number_of = [&](hwloc_obj_t cpu, hwloc_obj_type_t type, hwloc_obj_t otherwise) {
    hwloc_obj_t ancestor = hwloc_get_ancestor_obj_by_type(topology, type, cpu);
    auto& known = numbers[type];
    return known.emplace(ancestor != nullptr ? ancestor : otherwise, known.size()).first->second;
  };
  std::vector<HostCpu> cpus;
  for (hwloc_obj_t cpu = nullptr;
       (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu)) != nullptr;) {
    const auto number = static_cast<int>(cpu->os_index);
    if (!std::ranges::binary_search(allowed, number)) continue;
    hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, cpu);
    cpus.push_back({number, number_of(cpu, HWLOC_OBJ_CORE, cpu), number_of(cpu, HWLOC_OBJ_L3CACHE, socket),
                    number_of(cpu, HWLOC_OBJ_PACKAGE, nullptr)});
  }
  return cpus;
}

}  // namespace

std::vector<HostCpu> host_cpus() {
  const std::vector<int> allowed = allowed_cpus();
  std::vector<HostCpu> cpus = located_cpus(allowed);
  if (!cpus.empty()) return cpus;
  for (const int number : allowed) cpus.push_back({number, static_cast<int>(cpus.size()), 0, 0});
  return cpus;
}

HostTopology host_topology() {
  static const HostTopology totals = [] {
    const std::vector<HostCpu> cpus = host_cpus();
    const HostCpu& last = cpus.back();
    return HostTopology{last.socket + 1, last.die + 1, last.core + 1, static_cast<int>(cpus.size())};
  }();
  return totals;
}

}  // namespace contend
