// The figures that describe a machine to the simulator. figures.cpp says what each means.
#pragma once

#include <optional>
#include <span>

namespace contend {

struct MachineFigures {
  double sockets, dies, cores, threads;

  double speed, sibling_slowdown, full_socket_slowdown, remote_slowdown;
  double access_ns, atomic_ns, lwlock_ns, pause_ns, scan_entry_ns, copy_line_ns;

  double near_latency_ns, far_latency_ns, remote_latency_ns, memory_latency_ns, cache_lifetime_us;
  double near_occupancy_ns, far_occupancy_ns, remote_occupancy_ns, read_occupancy_ns;
  double steal_chance, migration_chance, overlapped_misses, interconnect_ns, broadcast_ns;

  double semaphore_call_ns, socket_call_ns, wake_up_ns, interrupt_ns, context_switch_ns, cache_refill_ns;
  double time_slice_us, wake_preemption_chance, wake_affine_chance, idle_search_chance;

  double wal_latency_us, wal_mb_per_s;

  int total_cores() const { return static_cast<int>(sockets * cores); }
  int total_threads() const { return static_cast<int>(sockets * cores * threads); }
};

struct FigureSpec {
  // When a figure has any effect.
  enum class Matters { topology, always, with_sockets, with_dies, with_siblings, with_writes };

  const char* name;
  double MachineFigures::*member;
  double least;
  double most;
  Matters matters;
  const char* meaning;
  std::optional<double> neutral{};  // turns its rule off, and stands in for it where a profile leaves it out
};

std::span<const FigureSpec> figure_specs();

}  // namespace contend
