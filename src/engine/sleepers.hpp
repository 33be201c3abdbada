// Sleeping until another backend has done something: finished an I/O, granted a lock, cleared an XID.
//
// The sleeper raises its flag, joins a chain in which a waker will find it, and sleeps. The waker lowers the
// flag and then posts.
#pragma once

#include "engine/backend.hpp"

namespace contend::ON_MACHINE {

// Makes `me` the head of a chain that goes on with `next`.
inline void prepare_to_sleep(Backend& me, ProcNo next) {
  me.proc.asleep.store(true, Order::relaxed);
  me.proc.next_sleeper.store(next, Order::relaxed);
}

inline void sleep_until_woken(Backend& me, Wait wait, LockRef reason, Site site = Site::current()) {
  const Awaiting awaiting(me, wait, reason);
  sleep_until_lowered(me, me.proc.asleep, site);
}

// Wakes a chain of sleepers, which no other backend may still reach. The caller may be in the chain.
inline void wake_sleepers(Backend& me, ProcNo first) {
  while (first != kNoProc) {
    const ProcNo sleeper = first;
    Proc& proc = me.core.proc(sleeper);
    first = proc.next_sleeper.load(Order::relaxed);
    // From here on a stray post may wake it, and it may join another chain. Release keeps the load of its
    // link ahead of that.
    proc.asleep.store(false, Order::release);
    if (sleeper != me.number) machine::semaphore_post(sleeper);
  }
}

}  // namespace contend::ON_MACHINE
