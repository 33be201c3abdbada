// The content lock of PostgreSQL 19, in the upper half of the buffer's state.
//
// A backend waits as for an LWLock (lwlock/retrying.hpp): it attempts, joins the queue, attempts again and
// sleeps. The header lock protects the queue, and WAKE_IN_PROGRESS is RELEASE_OK inverted. A third mode,
// share-exclusive, admits readers and excludes itself and writers. Its release wakes waiters even while
// readers remain, and then passes over the writers.
#pragma once

#include "merged_state.hpp"

namespace contend::ON_MACHINE {

class ContentLockInState : public MergedContentLock {
 public:
  bool acquire(Backend& me, LockRef lock, Mode mode) const override {
    for (bool slept = false;; slept = true) {
      if (try_acquire(me, lock, mode) || attempt_from_queue(me, lock, mode)) return slept;
      sleep_in_queue(me, lock);
      state_of(lock).word.fetch_and(~MergedState::kWakeInProgress);
    }
  }

  bool try_acquire(Backend& /*me*/, LockRef lock, Mode mode) const override {
    Atomic<std::uint64_t>& word = state_of(lock).word;
    for (std::uint64_t bits = word.load(Order::relaxed);;) {
      const bool available = (bits & conflicts(mode)) == 0;
      // A failed attempt also does a CAS, to confirm that the value it saw is current.
      if (word.compare_exchange(bits, available ? bits + weight(mode) : bits)) return available;
    }
  }

  void release(Backend& me, LockRef lock, Mode mode) const override { subtract(me, lock, mode, 0); }

  BufferState release_and_unpin(Backend& me, LockRef lock, Mode mode) const override {
    return MergedState::lower_half(subtract(me, lock, mode, BufferState::kOnePin));
  }

  bool is_at_rest(LockRef lock) const override {
    return state_of(lock).word.load(Order::relaxed) >> 32 == 0 && state_of(lock).queue.empty();
  }

 protected:
  static MergedState& state_of(LockRef lock) {
    return *static_cast<MergedState*>(const_cast<void*>(lock.address));
  }

 private:
  static std::uint64_t weight(Mode mode) {
    if (mode == Mode::shared) return MergedState::kOneSharer;
    return mode == Mode::exclusive ? MergedState::kExclusive : MergedState::kShareExclusive;
  }

  static std::uint64_t conflicts(Mode mode) {
    if (mode == Mode::shared) return MergedState::kExclusive;
    return mode == Mode::exclusive ? MergedState::kHolders
                                   : MergedState::kExclusive | MergedState::kShareExclusive;
  }

  // Returns the new word.
  static std::uint64_t subtract(Backend& me, LockRef lock, Mode mode, std::uint64_t pins) {
    MergedState& state = state_of(lock);
    const std::uint64_t bits = state.word.fetch_sub(weight(mode) + pins) - weight(mode) - pins;
    if ((bits & (MergedState::kHasWaiters | MergedState::kWakeInProgress)) != MergedState::kHasWaiters)
      return bits;
    if ((bits & MergedState::kHolders) == 0) {
      wake_waiters(me, state, WaitQueue::Readers::all);
    } else if (mode == Mode::share_exclusive) {
      wake_waiters(me, state, WaitQueue::Readers::only);
    }
    return bits;
  }

  [[gnu::noinline]] static void wake_waiters(Backend& me, MergedState& state, WaitQueue::Readers readers) {
    state.lock(me);
    const WakeList woken = state.queue.take_next(me.core, readers);
    const std::uint64_t flags = (woken.has_contender() ? MergedState::kWakeInProgress : 0) |
                                (state.queue.empty() ? 0 : MergedState::kHasWaiters);
    state.change_and_unlock([&](std::uint64_t bits) {
      return (bits & ~(MergedState::kHasWaiters | MergedState::kWakeInProgress)) | flags;
    });
    woken.wake(me);
  }

  // If this fails, the backend is in the queue.
  [[gnu::noinline]] bool attempt_from_queue(Backend& me, LockRef lock, Mode mode) const {
    MergedState& state = state_of(lock);
    state.lock(me);
    state.word.fetch_or(MergedState::kHasWaiters);
    state.queue.join(me, mode);
    state.unlock();
    if (!try_acquire(me, lock, mode)) return false;

    state.lock(me);
    const bool was_picked = !state.queue.contains(me);
    if (!was_picked) state.queue.leave(me);
    if (state.queue.empty()) state.word.fetch_and(~MergedState::kHasWaiters);
    state.unlock();
    if (was_picked) {
      // The releaser has raised the flag for our sake, and its post is on the way.
      state.word.fetch_and(~MergedState::kWakeInProgress);
      sleep_in_queue(me, lock);
    }
    return true;
  }
};

}  // namespace contend::ON_MACHINE
