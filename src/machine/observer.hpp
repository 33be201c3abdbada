// What a profiler hears from one task. Every call is made by that task, at the time of the event.
#pragma once

#include <cstdint>

namespace contend {

// One lock: PostgreSQL's name for its kind, and which of them it is.
struct LockRef {
  const char* name = nullptr;
  const void* address = nullptr;

  bool operator==(const LockRef& other) const { return address == other.address; }
};

enum class Wait : std::uint8_t {
  spinning,    // on a spinlock or a lock bit
  asleep,      // on a lock's queue, or backing off inside a spin
  io,          // for the log device, or for another client's read of a page
  for_client,  // between round trips
};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void scope_entered(const char* name) = 0;
  virtual void scope_left() = 0;

  virtual void lock_acquired(LockRef lock) = 0;
  virtual void lock_released(LockRef lock) = 0;

  // Waits nest: a spin contains its back-off sleeps.
  virtual void wait_began(Wait wait, LockRef lock) = 0;
  virtual void wait_ended() = 0;
};

}  // namespace contend
