// What a task keeps in order to wait for others, by spinning (spinlock.hpp) or by sleeping.
#pragma once

#include <utility>

#include "machine/machine.hpp"

namespace contend::ON_MACHINE {

// PostgreSQL starts at 100 spins before a sleep, and on a server with several CPUs soon climbs to this limit.
// A run is too short to wait for that, so its tasks start there.
inline constexpr int kMaxSpins = 1000;

// Only its own task touches it.
struct Waiter {
  const TaskId number;
  std::uint64_t* backoffs = nullptr;  // where to count the sleeps of its spin loops
  int spins_per_delay = kMaxSpins;
  LockRef awaited{};
  bool is_backing_off = false;  // asleep between two attempts of a spin, where nobody will wake it
};

// Marks a wait for a lock, for the profile and for the report on a run that has stalled.
class Awaiting {
 public:
  Awaiting(Waiter& me, Wait wait, LockRef lock)
      : me_(me), outer_(std::exchange(me.awaited, lock)), waiting_(wait, lock) {}
  Awaiting(const Awaiting&) = delete;
  Awaiting& operator=(const Awaiting&) = delete;
  ~Awaiting() { me_.awaited = outer_; }

 private:
  Waiter& me_;
  LockRef outer_;
  Waiting waiting_;
};

// Sleeps until another task clears the flag and posts the semaphore. One semaphore serves every kind of
// wait, so a post alone does not end this one. The waker's post is always consumed, and unrelated posts
// are posted again afterwards. The flag is loaded with acquire order because an unrelated post does not
// synchronize with the waker.
template <class Flag>
void sleep_until_lowered(const Waiter& me, const Atomic<Flag>& flag, Site site = Site::current()) {
  int surplus = -1;
  do {
    machine::semaphore_wait(site);
    ++surplus;
  } while (flag.load(Order::acquire) != Flag{});
  for (; surplus > 0; --surplus) machine::semaphore_post(me.number, site);
}

}  // namespace contend::ON_MACHINE
