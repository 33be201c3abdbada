// The waiting protocol of the LWLocks that are taken by an atomic instruction, not under the queue's lock.
//
// The obvious design, to fail and then queue, loses a wake-up: the holder may release in between and see no
// waiter. So:
//
//  1. Attempt. Done, if that succeeds.
//  2. Join the queue, which raises HAS_WAITERS.
//  3. Attempt again. Whoever releases after this attempt sees the flag. On success, leave the queue.
//  4. Sleep, raise RELEASE_OK, and start over.
//
// RELEASE_OK is cleared when a contender is woken, and stays clear until that one has tried again.
#pragma once

#include "engine/lwlock/lwlock.hpp"
#include "engine/lwlock/wait_queue.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

inline constexpr std::uint32_t kExclusive = 1U << 24;  // above any number of readers
inline constexpr std::uint32_t kReleaseOk = 1U << 29;
inline constexpr std::uint32_t kHasWaiters = 1U << 30;

constexpr std::uint32_t weight_of(Mode mode) { return mode == Mode::exclusive ? kExclusive : 1; }
constexpr bool wants_waking(std::uint32_t flags) { return (~flags & (kHasWaiters | kReleaseOk)) == 0; }

// `Variant` gives try_acquire, release and is_at_rest. `State` gives the word `flags`, the `queue`, and
// lock_queue, unlock_queue(set, clear) and is_held_exclusively.
template <class Variant, class State>
class RetryingLWLock : public LWLockWithState<State> {
 public:
  bool acquire(Backend& me, LockRef lock, Mode mode) final {
    // With the mode a constant, each attempt compiles to a handful of instructions.
    if (mode == Mode::shared ? attempt(me, lock, Mode::shared) : attempt(me, lock, Mode::exclusive))
        [[likely]]
      return false;
    return acquire_after_refusal(me, lock, mode);
  }

  // The attempt of a backend that will wait if it fails. A variant may hide this with its own.
  bool try_before_waiting(Backend& me, LockRef lock, Mode mode) {
    return static_cast<Variant*>(this)->try_acquire(me, lock, mode);
  }

  bool acquire_or_wait(Backend& me, LockRef lock) final {
    if (attempt(me, lock, Mode::exclusive) || attempt_from_queue(me, lock, Mode::exclusive, Mode::until_free))
      return true;
    sleep_in_queue(me, lock);
    return false;
  }

  std::optional<std::uint64_t> wait_for_variable(Backend& me, LockRef lock, LockVariable variable,
                                                 std::uint64_t old) final {
    State& state = state_of(lock);
    for (;; sleep_in_queue(me, lock)) {
      if (const auto value = look(me, state, variable); value != old) return value;
      join_queue(me, state, Mode::until_free);
      // A contender that was woken earlier may take the lock next and then wait for us, so the current
      // holder's release must wake us.
      if (!fault("LW-5")) state.flags.fetch_or(kReleaseOk);
      if (const auto value = look(me, state, variable); fault("LW-6") ? !value : value != old) {
        leave_queue(me, lock);
        return value;
      }
    }
  }

  void update_variable(Backend& me, LockRef lock, LockVariable variable, std::uint64_t value) final {
    State& state = state_of(lock);
    if (!variable.under_queue_lock) variable.value.exchange(value);
    state.lock_queue(me);
    if (variable.under_queue_lock) variable.value.store(value, Order::relaxed);
    const WakeList watchers = state.queue.take_watchers(me.core);
    state.unlock_queue(0, state.queue.empty() ? kHasWaiters : 0);
    watchers.wake(me);
  }

  void release_and_clear(Backend& me, LockRef lock, LockVariable variable) final {
    if (variable.under_queue_lock) {
      state_of(lock).lock_queue(me);
      variable.value.store(0, Order::relaxed);
      state_of(lock).unlock_queue(0, 0);
    } else {
      variable.value.exchange(0);
    }
    static_cast<Variant*>(this)->release(me, lock, Mode::exclusive);
  }

 protected:
  using LWLockWithState<State>::state_of;

  // For whoever has left the lock free and found that it wants_waking.
  [[gnu::noinline]] static void wake_waiters(Backend& me, State& state) {
    state.lock_queue(me);
    const WakeList woken = state.queue.take_next(me.core, WaitQueue::Readers::all);
    const std::uint32_t lowered =
        (woken.has_contender() ? kReleaseOk : 0) | (state.queue.empty() ? kHasWaiters : 0);
    state.unlock_queue(kReleaseOk & ~lowered, lowered);
    woken.wake(me);
  }

 private:
  bool attempt(Backend& me, LockRef lock, Mode mode) {
    return static_cast<Variant*>(this)->try_before_waiting(me, lock, mode);
  }

  // Out of line, so that the first attempt saves no registers. Returns whether it slept.
  [[gnu::noinline]] bool acquire_after_refusal(Backend& me, LockRef lock, Mode mode) {
    for (bool slept = false;; slept = true) {
      if (attempt_from_queue(me, lock, mode, mode)) return slept;
      sleep_in_queue(me, lock);
      if (!fault("LW-2")) state_of(lock).flags.fetch_or(kReleaseOk);
      if (attempt(me, lock, mode)) return true;
    }
  }

  // If this fails, the backend is in the queue.
  [[gnu::noinline]] bool attempt_from_queue(Backend& me, LockRef lock, Mode mode, Mode queued_as) {
    join_queue(me, state_of(lock), queued_as);
    if (fault("LW-1") || !attempt(me, lock, mode)) return false;
    leave_queue(me, lock);
    return true;
  }

  static void join_queue(Backend& me, State& state, Mode mode) {
    state.lock_queue(me);
    state.flags.fetch_or(kHasWaiters);
    state.queue.join(me, mode);
    state.unlock_queue(0, 0);
  }

  static void leave_queue(Backend& me, LockRef lock) {
    State& state = state_of(lock);
    state.lock_queue(me);
    const bool queued = state.queue.contains(me);
    if (queued) state.queue.leave(me);
    state.unlock_queue(0, state.queue.empty() ? kHasWaiters : 0);
    if (queued) return;
    // A releaser has picked us already. It lowered RELEASE_OK for our sake, and its post is on the way.
    if (!fault("LW-3")) state.flags.fetch_or(kReleaseOk);
    sleep_in_queue(me, lock);
  }

  // The variable, or nothing if there is no exclusive holder.
  static std::optional<std::uint64_t> look(Backend& me, State& state, LockVariable variable) {
    if (!state.is_held_exclusively()) return std::nullopt;
    if (!variable.under_queue_lock) return variable.value.load(Order::acquire);
    state.lock_queue(me);
    const std::uint64_t value = variable.value.load(Order::relaxed);
    state.unlock_queue(0, 0);
    return value;
  }
};

}  // namespace contend::ON_MACHINE
