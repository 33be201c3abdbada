#include "machine/native/host.hpp"

#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace contend::native {
namespace {

void scatter(std::vector<HostCpu>& cpus) {
  std::map<int, int> threads_seen;
  std::map<std::pair<int, int>, int> cores_seen;
  std::map<int, std::tuple<int, int, int>> rank;
  for (const HostCpu& cpu : cpus) {
    const int thread = threads_seen[cpu.core]++;
    rank[cpu.number] = {thread, cores_seen[{cpu.socket, thread}]++, cpu.socket};
  }
  std::sort(cpus.begin(), cpus.end(),
            [&](const auto& a, const auto& b) { return rank[a.number] < rank[b.number]; });
}

// From Linux 6.17 the private futexes of a process share a table with as few as 16 buckets, so a wake-up gets
// slower with each sleeping thread. PostgreSQL's semaphores are in the kernel's global table, which a size of
// 0 selects. An older kernel has only that table, and refuses the call.
void use_global_futex_table() {
  constexpr int kFutexHash = 78;          // PR_FUTEX_HASH
  constexpr unsigned long kSetSlots = 1;  // PR_FUTEX_HASH_SET_SLOTS
  prctl(kFutexHash, kSetSlots, 0UL, 0UL, 0UL);
}

}  // namespace

Host::Host(Affinity affinity) : affinity_(affinity), cpus_(host_cpus()) {
  use_global_futex_table();
  if (affinity == Affinity::scatter) scatter(cpus_);
  for (const HostCpu& cpu : cpus_) {
    socket_by_number_.resize(std::max<std::size_t>(socket_by_number_.size(), cpu.number + 1));
    socket_by_number_[cpu.number] = cpu.socket;
  }
}

int Host::socket_of(int cpu_number) const {
  return static_cast<std::size_t>(cpu_number) < socket_by_number_.size() ? socket_by_number_[cpu_number] : 0;
}

void Host::place(int client) const {
  if (affinity_ != Affinity::none) pin_thread(cpus_[client % cpus_.size()].number);
}

std::byte* Host::lasting_memory(std::size_t size) {
  if (lasting_.size() < size) {
    lasting_ = {};
    lasting_ = Mapping(size, Mapping::Pages::huge);
    // Touched now, or the first run to use it would pay for the page faults.
    for (std::size_t offset = 0; offset < size; offset += 4096) lasting_.data()[offset] = std::byte{};
  }
  return lasting_.data();
}

bool allow_cpus(const std::vector<int>& cpu_numbers) {
  std::vector<cpu_set_t> set(std::ranges::max(cpu_numbers) / CPU_SETSIZE + 1);
  const std::size_t size = set.size() * sizeof(cpu_set_t);
  for (const int number : cpu_numbers) CPU_SET_S(number, size, set.data());
  return sched_setaffinity(0, size, set.data()) == 0;
}

}  // namespace contend::native
