// The measurements of this host. Each takes a fixed time, however many CPUs there are.
#pragma once

#include "calibrate/draft.hpp"
#include "machine/native/host.hpp"

namespace contend::calibrate {

using HostCpus = std::vector<native::Host::Cpu>;  // in compact order

// What one core does alone: atomics, PAUSE, scans, copies and memory.
void probe_core(const HostCpus& cpus, Draft& draft);

// How much busy neighbours slow local work.
void probe_slowdowns(const HostCpus& cpus, Draft& draft);

// Latency and occupancy of a line, at each distance that the host has.
void probe_lines(const HostCpus& cpus, Draft& draft);

// Calls, switches, wake-ups and the time slice.
void probe_kernel(const HostCpus& cpus, Draft& draft);

// access_ns. It comes last, since it simulates with the other figures.
void probe_engine(Draft& draft);

}  // namespace contend::calibrate
