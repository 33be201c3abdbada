#pragma once

#include <functional>

#include "machine/control.hpp"
#include "machine/fiber.hpp"
#include "machine/simulated/timing.hpp"
#include "support/random.hpp"

namespace contend::simulated {

struct Line;

enum class Access : std::uint8_t { plain_read, load, plain_write, store, modify };

struct Semaphore {
  int count = 0;
  bool awaited = false;
};

struct alignas(kLineSize) Task {
  Fiber fiber;
  Observer* observer = nullptr;
  TaskId id = 0;
  int held_locks = 0;
  Random random;

  // The cache line of its last atomic access, as it left it: what a spin loop is waiting to see change.
  const Line* seen_line = nullptr;
  std::uint8_t seen_version = 0;
  Access seen_by{};

  Ticks stores_done = 0;  // when the last of its buffered stores will have its cache line

  bool resting = false;
  bool interrupted = false;  // its rest is to end, or its next one is not to begin
  bool pinned = false;
  Ticks deadline = 0;  // of its timed wait on the semaphore, or 0
  int cpu = 0;

  std::uint64_t last_turn = 0;  // on the socket of that CPU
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
