// Where the CPUs that this process may use lie. Where hwloc cannot tell, each is a core of one socket.
#pragma once

#include <vector>

namespace contend {

struct HostCpu {
  int number;  // the operating system's
  int core;    // these count from 0 over the allowed CPUs
  int die;     // the cores that share a last-level cache
  int socket;
};

// A core's threads follow each other, and so do a socket's cores.
std::vector<HostCpu> host_cpus();

// Their totals.
struct HostTopology {
  int sockets;
  int cores;
  int threads;
};
HostTopology host_topology();

}  // namespace contend
