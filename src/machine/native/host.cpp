#include "machine/native/host.hpp"

#include <hwloc.h>
#include <sched.h>

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "support/errors.hpp"

namespace contend::native {
namespace {

std::vector<Host::Cpu> allowed_cpus() {
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> allowed(hwloc_bitmap_alloc(),
                                                                          hwloc_bitmap_free);
  if (hwloc_topology_load(topology) != 0 ||
      hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_THREAD) != 0) {
    throw HostError(
        "hwloc cannot read this host's topology; check that /sys is mounted, or use a simulated --machine");
  }
  std::map<hwloc_obj_type_t, std::map<hwloc_obj_t, int>> numbers;
  const auto number_of = [&](hwloc_obj_t cpu, hwloc_obj_type_t type, hwloc_obj_t otherwise) {
    hwloc_obj_t ancestor = hwloc_get_ancestor_obj_by_type(topology, type, cpu);
    auto& known = numbers[type];
    return known.emplace(ancestor != nullptr ? ancestor : otherwise, known.size()).first->second;
  };
  std::vector<Host::Cpu> cpus;
  for (hwloc_obj_t cpu = nullptr;
       (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu)) != nullptr;) {
    if (hwloc_bitmap_isset(allowed.get(), cpu->os_index) == 0) continue;
    hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, cpu);
    cpus.push_back({static_cast<int>(cpu->os_index), number_of(cpu, HWLOC_OBJ_CORE, cpu),
                    number_of(cpu, HWLOC_OBJ_L3CACHE, socket), number_of(cpu, HWLOC_OBJ_PACKAGE, nullptr)});
  }
  return cpus;
}

void scatter(std::vector<Host::Cpu>& cpus) {
  std::map<int, int> threads_seen;
  std::map<std::pair<int, int>, int> cores_seen;
  std::map<int, std::tuple<int, int, int>> rank;
  for (const Host::Cpu& cpu : cpus) {
    const int thread = threads_seen[cpu.core]++;
    rank[cpu.number] = {thread, cores_seen[{cpu.socket, thread}]++, cpu.socket};
  }
  std::sort(cpus.begin(), cpus.end(),
            [&](const auto& a, const auto& b) { return rank[a.number] < rank[b.number]; });
}

}  // namespace

Host::Host(Affinity affinity) : affinity_(affinity), cpus_(allowed_cpus()) {
  if (affinity == Affinity::scatter) scatter(cpus_);
  for (const Cpu& cpu : cpus_) {
    socket_by_number_.resize(std::max<std::size_t>(socket_by_number_.size(), cpu.number + 1));
    socket_by_number_[cpu.number] = cpu.socket;
    sockets_ = std::max(sockets_, cpu.socket + 1);
  }
}

int Host::socket_of(int cpu_number) const {
  return static_cast<std::size_t>(cpu_number) < socket_by_number_.size() ? socket_by_number_[cpu_number] : 0;
}

void Host::place(int client) const {
  if (affinity_ != Affinity::none) pin_thread(cpus_[client % cpus_.size()].number);
}

std::byte* Host::page_memory(std::size_t size) {
  if (pages_.size() < size) {
    pages_ = {};
    pages_ = Mapping(size, Mapping::Pages::huge);
    // Touched now, or the first run to fill a free buffer would pay for the page faults.
    for (std::size_t offset = 0; offset < size; offset += 4096) pages_.data()[offset] = std::byte{};
  }
  return pages_.data();
}

bool allow_cpus(const std::vector<int>& cpu_numbers) {
  std::vector<cpu_set_t> set(std::ranges::max(cpu_numbers) / CPU_SETSIZE + 1);
  const std::size_t size = set.size() * sizeof(cpu_set_t);
  for (const int number : cpu_numbers) CPU_SET_S(number, size, set.data());
  return sched_setaffinity(0, size, set.data()) == 0;
}

}  // namespace contend::native
