// The topology of the CPUs that this process may use. If hwloc cannot tell, each CPU is a core of one socket.
#pragma once

#include <vector>

namespace contend {

struct HostCpu {
  int number;  // the operating system's number for it
  int core;    // cores, dies and sockets are numbered from 0, over the allowed CPUs only
  int die;     // the cores that share a last-level cache
  int socket;
};

// The threads of a core are adjacent, and so are the cores of a socket.
std::vector<HostCpu> host_cpus();

struct HostTopology {
  int sockets;
  int dies;
  int cores;
  int threads;
};

// Counts the sockets, dies, cores and threads of host_cpus().
HostTopology host_topology();

}  // namespace contend
