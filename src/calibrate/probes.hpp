// The measurements of this host. Each takes a fixed time, however many CPUs there are.
#pragma once

#include "calibrate/draft.hpp"
#include "machine/native/host.hpp"

namespace contend::calibrate {

using HostCpus = std::vector<HostCpu>;  // in compact order

// Measures the costs within one core: atomic operations, PAUSE and copies.
void probe_core(const HostCpus& cpus, Draft& draft);

// Measures how much busy sibling threads and busy cores slow down local work.
void probe_slowdowns(const HostCpus& cpus, Draft& draft);

// Measures a cache line's latency and occupancy at each distance that the host has, and how often a
// load migrates the line.
void probe_lines(const HostCpus& cpus, Draft& draft);

// Measures system calls, context switches, wake-ups and the time slice.
void probe_kernel(const HostCpus& cpus, Draft& draft);

// Measures an instruction of a large program, and the calls of the kernel that a database server makes.
void probe_server(const HostCpus& cpus, Draft& draft);

// Returns the time for each cache line in a sequential read of an array that is larger than the caches.
double streamed_line_ns();

// Solves for access_ns, lwlock_ns, scan_entry_ns, memory_latency_ns and overlapped_misses. Call it last,
// because it runs the simulator with the other parameters.
void probe_engine(Draft& draft);

}  // namespace contend::calibrate
