// An LWLock that is one word, changed by compare-and-swap: PostgreSQL from 9.5. As from 9.6, a bit of the
// same word locks the wait queue.
//
// A reader never disturbs the word unless it gets the lock, so nothing has to be undone. The price: under
// contention the CAS fails and is repeated, and each try pulls the cache line across. retrying.hpp describes
// how a backend waits.
#pragma once

#include "retrying.hpp"

namespace contend::ON_MACHINE {

inline constexpr std::uint32_t kHolders = 2 * kExclusive - 1;
inline constexpr std::uint32_t kQueueLocked = 1U << 28;
inline constexpr const char* kQueueLockName = "LWLock.wait_list";
static_assert(kHolders < kQueueLocked && kQueueLocked < kReleaseOk);

struct LockWord {
  Atomic<std::uint32_t> flags{"state", kReleaseOk};  // and the holders
  WaitQueue queue;

  bool is_held_exclusively() const { return (flags.load(Order::acquire) & kExclusive) != 0; }

  void lock_queue(Backend& me) { lock_bit(me, flags, kQueueLocked, kQueueLockName); }

  void unlock_queue(std::uint32_t set, std::uint32_t clear) {
    if (set == 0) {
      flags.fetch_and(~(clear | kQueueLocked));
    } else {
      std::uint32_t word = flags.load(Order::relaxed);
      while (!flags.compare_exchange(word, (word | set) & ~(clear | kQueueLocked))) {
      }
    }
    machine::note_released({kQueueLockName, &flags});
  }
};

template <class Variant>
class OneWordLWLock : public RetryingLWLock<Variant, LockWord> {
 public:
  bool try_acquire(Backend& /*me*/, LockRef lock, Mode mode) override {
    Atomic<std::uint32_t>& state = state_of(lock).flags;
    const std::uint32_t obstacles = mode == Mode::exclusive ? kHolders : kExclusive;
    for (std::uint32_t word = state.load(Order::relaxed);;) {
      if ((word & obstacles) == 0) [[likely]] {
        if (state.compare_exchange(word, word + weight_of(mode))) return true;
      } else {
        // A failed attempt also does a CAS, which changes nothing. That confirms that the lock was seen held
        // in the current value and not in a stale one.
        if (state.compare_exchange(word, word)) return false;
      }
    }
  }

  void release(Backend& me, LockRef lock, Mode mode) override {
    wake_if_free(me, lock, state_of(lock).flags.fetch_sub(weight_of(mode)) - weight_of(mode));
  }

  bool is_at_rest(LockRef lock) const override {
    return state_of(lock).flags.load(Order::relaxed) == kReleaseOk && state_of(lock).queue.empty();
  }

 protected:
  using RetryingLWLock<Variant, LockWord>::state_of;

  // `word` is what a release has left.
  void wake_if_free(Backend& me, LockRef lock, std::uint32_t word) {
    if ((word & kHolders) == 0 && wants_waking(word)) this->wake_waiters(me, state_of(lock));
  }
};

}  // namespace contend::ON_MACHINE
