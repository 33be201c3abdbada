// A clock hand that is moved by fetch-and-add, as in PostgreSQL from 9.5.
//
// The hand runs past the end of the pool, and each backend takes its tick modulo the size. The one that draws
// the first tick of a new lap folds the hand back. It must use compare-and-swap, since others keep ticking,
// and it holds the spinlock so that a reader sees hand and lap count change together.
#pragma once

#include "engine/clock/clock.hpp"

namespace contend::ON_MACHINE {

class FoldedHand {
 public:
  using Lock = SpinLock<"buffer_strategy_lock">;

  std::uint32_t tick(Backend& me, Lock& lock, std::uint32_t buffers) {
    const std::uint32_t drawn = next_.fetch_add(1);
    if (drawn >= buffers && drawn % buffers == 0) fold(me, lock, drawn + 1, buffers);
    return drawn % buffers;
  }

  std::uint64_t ticks(std::uint32_t buffers) const {
    return std::uint64_t{passes_.get()} * buffers + next_.load(Order::relaxed);
  }

 private:
  void fold(Backend& me, Lock& lock, std::uint32_t hand, std::uint32_t buffers) {
    if (fault("BUF-7")) return next_.store(hand % buffers, Order::relaxed);
    for (;;) {
      const SpinGuard guard(me, lock);
      if (!next_.compare_exchange(hand, hand % buffers)) continue;
      passes_.add(hand / buffers);
      return;
    }
  }

  Atomic<std::uint32_t> next_{"nextVictimBuffer"};
  Plain<std::uint32_t> passes_{"completePasses"};
};

}  // namespace contend::ON_MACHINE
