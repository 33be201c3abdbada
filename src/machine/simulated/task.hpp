#pragma once

#include <functional>

#include "machine/control.hpp"
#include "machine/fiber.hpp"
#include "machine/simulated/timing.hpp"
#include "support/random.hpp"

namespace contend::simulated {

struct Line;

enum class Access : std::uint8_t { plain_read, load, plain_write, store, modify };

constexpr bool is_write(Access kind) { return kind >= Access::plain_write; }

struct Semaphore {
  int count = 0;
  bool awaited = false;
};

// Where a task used its private data, and how much all tasks had put into the caches there by then.
struct CacheMark {
  int cpu = 0;
  double core_kb = 0;
  double die_kb = 0;
};

struct alignas(kLineSize) Task {
  Fiber fiber;
  Observer* observer = nullptr;
  TaskId id = 0;
  int held_locks = 0;

  // For the what-if: the time of its own steps is halved this many times. See SimulatedMachine::set_speed.
  std::uint8_t haste = 0;
  std::uint8_t haste_after_write = 0;

  Random random;

  // The cache line of its last atomic access, as it left it: what a spin loop is waiting to see change.
  Line* seen_line = nullptr;
  std::uint8_t seen_version = 0;
  Access seen_by{};
  int merged_stores = -1;  // its stores to that line since it last owned it; -1 after any other write

  Ticks stores_done = 0;  // when the last of its buffered stores will have its cache line

  bool resting = false;
  bool interrupted = false;  // its rest is to end, or its next one is not to begin
  bool suspended = false;
  bool pinned = false;
  bool has_partner = false;  // it is a backend or its client, and the kernel places both
  Ticks deadline = 0;        // of its timed wait on the semaphore, or 0
  int client = 0;
  int cpu = 0;

  CacheMark last_turn;
  CacheMark last_large_use;
  Ticks cold = 0;  // what it has yet to pay for fetching its private data again

  Task* next_in_queue = nullptr;
  Semaphore semaphore;
  Semaphore socket;

  Ticks runnable_since = 0;
  Ticks waited_for_cpu = 0;
  std::function<void()> body;
};

// What the simulator counts exactly.
struct EventCounts {
  std::uint64_t accesses = 0;
  std::uint64_t local_transfers = 0;
  std::uint64_t remote_transfers = 0;
  std::uint64_t failed_cas = 0;
  std::uint64_t sleeps = 0;
  std::uint64_t preemptions = 0;
  std::uint64_t lock_holder_preemptions = 0;
};

}  // namespace contend::simulated
