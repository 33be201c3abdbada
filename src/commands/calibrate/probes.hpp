// The measurements of this host. Each takes a fixed time, however many CPUs there are.
#pragma once

#include "commands/calibrate/draft.hpp"
#include "machine/native/host.hpp"

namespace contend::calibrate {

using HostCpus = std::vector<HostCpu>;  // in compact order

// What one core does alone: atomics, PAUSE and copies.
void probe_core(const HostCpus& cpus, Draft& draft);

// How much busy neighbours slow local work.
void probe_slowdowns(const HostCpus& cpus, Draft& draft);

// Latency and occupancy of a line, at each distance that the host has, and whether a read takes it over.
void probe_lines(const HostCpus& cpus, Draft& draft);

// Calls, switches, wake-ups and the time slice.
void probe_kernel(const HostCpus& cpus, Draft& draft);

// The time of a line that is read in order from an array that no cache holds.
double streamed_line_ns();

// access_ns, lwlock_ns, scan_entry_ns, memory_latency_ns and overlapped_misses. It comes last, since it
// simulates with the other figures.
void probe_engine(Draft& draft);

}  // namespace contend::calibrate
