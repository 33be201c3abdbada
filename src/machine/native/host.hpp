// What native runs share and keep: the host's CPUs, and memory that is too large to fill again for each run.
#pragma once

#include <vector>

#include "host/topology.hpp"
#include "machine/affinity.hpp"
#include "machine/mapping.hpp"

namespace contend::native {

class Host {
 public:
  explicit Host(Affinity affinity = Affinity::none);

  // The CPUs that this process may use, in compact order unless the affinity is `scatter`.
  const std::vector<HostCpu>& cpus() const { return cpus_; }
  int socket_of(int cpu_number) const;

  // Pins the calling thread to the CPU of this client, if there is an affinity.
  void place(int client) const;

  // The same memory, with its contents, for as long as it is large enough.
  std::byte* lasting_memory(std::size_t size);

 private:
  Affinity affinity_;
  std::vector<HostCpu> cpus_;
  std::vector<int> socket_by_number_;
  Mapping lasting_;
};

// These confine the calling thread, and return false if the host refuses.
bool allow_cpus(const std::vector<int>& cpu_numbers);
inline bool pin_thread(int cpu_number) { return allow_cpus({cpu_number}); }

}  // namespace contend::native
