// The list of free buffers, for the variants whose hand needs no lock.
//
// Once the pool is warm the list is empty, so it is looked at without the lock first. A buffer that is missed
// that way stays listed for the next backend.
#pragma once

#include "engine/clock/clock.hpp"

namespace contend::ON_MACHINE {

struct PeekedFreeList {
  SpinLock<"buffer_strategy_lock"> lock;
  FreeBuffers buffers;

  std::optional<Claim> claim(Backend& me, const VictimSearch& search) {
    while (!buffers.looks_empty()) {
      lock.lock(me);
      const BufferId free = buffers.pop(search.buffers);
      lock.unlock();
      if (free == BufferId::none) break;
      if (const auto claimed = search.claim_if_unused(me, free)) return claimed;
    }
    return std::nullopt;
  }

  void add(Backend& me, const VictimSearch& search, BufferId buffer) {
    const SpinGuard guard(me, lock);
    buffers.push(search.buffers, buffer);
  }
};

}  // namespace contend::ON_MACHINE
