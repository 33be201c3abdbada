// A profile's parameters as integers, so that a simulation is the same on every host.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "machine/simulated/parameters.hpp"
#include "support/duration.hpp"

namespace contend::simulated {

using Ticks = std::int64_t;
inline constexpr Ticks kTicksPerNs = 16;

constexpr Ticks ticks_of(Duration duration) { return duration.count() * kTicksPerNs; }
constexpr Duration duration_of(Ticks ticks) { return Duration(ticks / kTicksPerNs); }

// A multiplier, in 65536ths.
class Factor {
 public:
  constexpr explicit Factor(double value = 1) : units_(static_cast<std::int64_t>(value * (1 << kBits))) {}
  constexpr Ticks operator*(Ticks ticks) const { return ticks * units_ >> kBits; }

  // One of the two whole numbers around it, so that their mean is the factor.
  constexpr int rounded(std::uint64_t random) const {
    return static_cast<int>((units_ + static_cast<std::int64_t>(random >> (64 - kBits))) >> kBits);
  }

  constexpr bool is_zero() const { return units_ == 0; }

  // Taken as a probability.
  constexpr bool covers(std::uint64_t random) const {
    return static_cast<std::int64_t>(random >> (64 - kBits)) < units_;
  }

 private:
  static constexpr int kBits = 16;
  std::int64_t units_;
};

// How far a cache line has to come.
enum Distance : std::uint8_t { near, far, remote, from_memory, from_remote_memory };

constexpr bool crosses(Distance distance) { return distance == remote || distance == from_remote_memory; }

struct Timing {
  static constexpr Ticks ns(double value) { return static_cast<Ticks>(value * kTicksPerNs); }

  MachineParameters parameters;

  Factor work{1 / parameters.speed};
  Factor instructions{parameters.instruction_ns * kTicksPerNs / parameters.speed};
  Factor sibling{parameters.sibling_slowdown};

  Ticks access = ns(parameters.access_ns);
  Ticks atomic = ns(parameters.atomic_ns);
  Ticks retry = ns(parameters.retry_ns);
  Ticks store_commit = ns(parameters.store_commit_ns);
  Ticks half_lock_overhead = ns(parameters.lwlock_ns / 2);
  Ticks pause = ns(parameters.pause_ns);
  Factor scan_entries{parameters.scan_entry_ns * kTicksPerNs};
  Factor copy_bytes{parameters.copy_line_ns * kTicksPerNs / 64};
  Factor overlap{1 / parameters.overlapped_misses};

  using ByDistance = std::array<Ticks, from_remote_memory + 1>;
  ByDistance latency =
      std::array{ns(parameters.near_latency_ns), ns(parameters.far_latency_ns),
                 ns(parameters.remote_latency_ns), ns(parameters.memory_latency_ns),
                 ns(parameters.memory_latency_ns +
                    std::max(0.0, parameters.remote_latency_ns - parameters.near_latency_ns))};
  ByDistance occupancy = std::array{ns(parameters.near_occupancy_ns), ns(parameters.far_occupancy_ns),
                                    ns(parameters.remote_occupancy_ns), ns(parameters.near_occupancy_ns),
                                    ns(parameters.remote_occupancy_ns)};
  Ticks shared_read = ns(parameters.shared_read_share * parameters.near_latency_ns);
  Ticks read_occupancy = ns(parameters.read_occupancy_ns);
  Factor near_invalidation{1 + parameters.near_invalidation_share};
  Factor remote_invalidation{1 + parameters.remote_invalidation_share};
  Factor keep{parameters.keep_share};
  Factor near_first{parameters.near_first / (1 + parameters.near_first)};
  int store_buffer = static_cast<int>(parameters.store_buffer);
  Factor migration{parameters.migration_chance};
  Ticks cache_lifetime = ns(parameters.cache_lifetime_us * 1000);
  Factor interconnect_lines{parameters.interconnect_ns * kTicksPerNs};
  Ticks broadcast = ns(parameters.broadcast_ns);
  int broadcast_sharers = static_cast<int>(parameters.broadcast_sharers);

  Ticks semaphore_call = ns(parameters.semaphore_call_ns);
  Ticks socket_call = ns(parameters.socket_call_ns);
  Ticks wake_up = ns(parameters.wake_up_ns + parameters.vm_exit_ns);
  Ticks wake_up_jitter = Factor(parameters.wake_up_jitter) * wake_up;
  Ticks deep_wake_up = ns(parameters.deep_wake_up_ns);
  Ticks shallow_idle = ns(parameters.shallow_idle_us * 1000);
  Ticks interrupt = ns(parameters.interrupt_ns + parameters.vm_exit_ns);
  Ticks context_switch = ns(parameters.context_switch_ns);
  Factor wake_lines{parameters.wake_lines};
  Ticks move = ns(parameters.move_ns);
  Ticks cache_refill = ns(parameters.cache_refill_ns);
  Factor cold_work{parameters.cold_slowdown - 1};
  Ticks time_slice = ns(parameters.time_slice_us * 1000);
  Factor wake_preemption{parameters.wake_preemption_chance};
  Factor wake_affine{parameters.wake_affine_chance};
  Factor idle_search{parameters.idle_search_chance};
  Factor idle_searched_cpus{parameters.idle_search_cpus};
  Factor idle_pull{parameters.idle_pull_chance};
};

}  // namespace contend::simulated
