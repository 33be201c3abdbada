// The sweep of PostgreSQL 19, which has no free list and locks no header (commits 2c78940527 and 5e89985928).
//
//  1. Load the buffer's state. If it is pinned, move on, without having written to its cache line.
//  2. If the header is locked, wait and look again.
//  3. Lower the usage count by CAS and move on or, if that is 0, add a pin by CAS and finish.
//
// A failed CAS looks at the same buffer again. The pin must be a CAS too: a backend may have found the buffer
// and pinned it since the load.
#pragma once

#include "engine/clock/clock.hpp"

namespace contend::ON_MACHINE {

inline BufferState visit_without_lock(Backend& me, const Descriptors& buffers, BufferId buffer) {
  SeenHeader seen = buffers.load_header(me, buffer);
  for (;;) {
    const BufferState judged = seen.state;
    if (judged.pins() > 0) return judged;
    if (judged.has(BufferState::kLocked)) {
      seen = buffers.await_unlocked(me, buffer);
    } else if (judged.usage() > 0) {
      if (buffers.compare_exchange(me, buffer, seen, judged.aged())) return judged;
    } else {
      if (fault("BUF-11")) seen = buffers.await_unlocked(me, buffer);
      if (buffers.compare_and_pin(me, buffer, seen, seen.state.claimed())) return judged;
    }
  }
}

// `tick` counts from 0, and need not wrap.
template <class Tick>
Claim sweep_without_locks(Backend& me, const VictimSearch& search, Tick tick) {
  return search.sweep(
      me, [&] { return (search.first_unused + tick()) % search.buffers.count(); },
      [&](BufferId buffer) { return visit_without_lock(me, search.buffers, buffer); });
}

}  // namespace contend::ON_MACHINE
