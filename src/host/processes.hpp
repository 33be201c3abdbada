// The processes of this host, from /proc/PID/stat.
#pragma once

#include <sys/types.h>

#include "host/host_files.hpp"

namespace contend {

struct ProcessStatus {
  pid_t id;
  pid_t parent;
  // CPU time, in the kernel's ticks.
  double own_ticks;
  double ended_children_ticks;
};

// It is empty if the process has ended.
std::optional<ProcessStatus> process_status(pid_t id, const HostFiles& files = HostFiles());

std::vector<ProcessStatus> all_processes(const HostFiles& files = HostFiles());

}  // namespace contend
