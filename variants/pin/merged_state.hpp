// The 64-bit buffer state of PostgreSQL 19. Its lower half is a BufferState, and its upper half is the
// content lock.
#pragma once

#include "engine/lwlock/wait_queue.hpp"
#include "engine/pin/pin.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

struct MergedState {
  static constexpr std::uint64_t kLocked = BufferState::kLocked;
  static constexpr std::uint64_t kHasWaiters = 1ULL << 32;
  static constexpr std::uint64_t kWakeInProgress = 1ULL << 33;
  static constexpr std::uint64_t kOneSharer = 1ULL << 34;
  static constexpr std::uint64_t kShareExclusive = 1ULL << 52;
  static constexpr std::uint64_t kExclusive = 1ULL << 53;
  static constexpr std::uint64_t kHolders = 2 * kExclusive - kOneSharer;
  static_assert(kShareExclusive / kOneSharer == BufferState::kOneUsage, "every pinner can be a sharer");

  static BufferState lower_half(std::uint64_t bits) { return {static_cast<std::uint32_t>(bits)}; }

  std::uint64_t await_unlocked(Backend& me) const {
    for (SpinDelay delay(me, {PinVariant::kLockName, &word});; delay.wait()) {
      if (const std::uint64_t bits = word.load(Order::relaxed); (bits & kLocked) == 0) return bits;
    }
  }

  // The header lock. Returns the word as it was.
  std::uint64_t lock(Backend& me) {
    std::uint64_t bits = 0;
    while (((bits = word.fetch_or(kLocked)) & kLocked) != 0) await_unlocked(me);
    machine::note_acquired({PinVariant::kLockName, &word});
    return bits;
  }

  // `change` must preserve the pin count and the content lock's holders in its argument, because other
  // backends change those even while the header is locked.
  template <class Change>
  void change_and_unlock(Change change) {
    std::uint64_t bits = word.load(Order::relaxed);
    while (!word.compare_exchange(bits, change(bits) - kLocked)) {
    }
    machine::note_released({PinVariant::kLockName, &word});
  }

  void unlock() {
    word.fetch_sub(kLocked);
    machine::note_released({PinVariant::kLockName, &word});
  }

  Atomic<std::uint64_t> word{"state"};
  WaitQueue queue;                                        // under the header lock
  Plain<std::uint64_t> when_locked{"state_when_locked"};  // PostgreSQL's holder has this in a register
};

}  // namespace contend::ON_MACHINE
