// An LWLock whose counts and queue lie under a spinlock: PostgreSQL up to 9.4.
//
// Testing the lock and joining its queue are one critical section, so no wake-up can be lost between them.
// `release_ok` is false from waking a waiter until that one has tried again, which spares the others a
// pointless wake-up. The price: readers that never conflict still take the spinlock twice for each use.
#include "engine/lwlock/lwlock.hpp"
#include "engine/lwlock/wait_queue.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {
namespace {

struct SpinlockedState {
  SpinLock<"LWLock.mutex"> mutex;
  Plain<bool> release_ok{"releaseOK", true};
  Plain<bool> exclusive{"exclusive"};
  Plain<std::int32_t> shared{"shared"};
  WaitQueue queue;

  bool take(Mode mode) {
    if (exclusive.get() || (mode == Mode::exclusive && shared.get() > 0)) return false;
    if (mode == Mode::exclusive) {
      exclusive.set(true);
    } else {
      shared.add(1);
    }
    return true;
  }

  WakeList give_up(const Core& core, Mode mode) {
    if (mode == Mode::exclusive) {
      exclusive.set(false);
    } else if (shared.add(-1) > 0) {
      return {};
    }
    if (queue.empty() || !release_ok.get()) return {};
    const WakeList woken = queue.take_next(core, WaitQueue::Readers::up_to_next_writer);
    if (woken.has_contender()) release_ok.set(false);
    return woken;
  }
};

class Spinlocked final : public LWLockWithState<SpinlockedState> {
 public:
  explicit Spinlocked(Core& /*core*/) {}

  bool acquire(Backend& me, LockRef lock, Mode mode) override {
    SpinlockedState& state = state_of(lock);
    for (bool slept = false;; slept = true) {
      {
        const SpinGuard guard(me, state.mutex);
        if (slept && !fault("LW-2")) state.release_ok.set(true);
        if (state.take(mode)) return slept;
        state.queue.join(me, mode);
      }
      sleep_in_queue(me, lock);
    }
  }

  bool try_acquire(Backend& me, LockRef lock, Mode mode) override {
    const SpinGuard guard(me, state_of(lock).mutex);
    return state_of(lock).take(mode);
  }

  bool acquire_or_wait(Backend& me, LockRef lock) override {
    SpinlockedState& state = state_of(lock);
    {
      const SpinGuard guard(me, state.mutex);
      if (state.take(Mode::exclusive)) return true;
      state.queue.join(me, Mode::until_free);
    }
    sleep_in_queue(me, lock);
    return false;
  }

  void release(Backend& me, LockRef lock, Mode mode) override {
    change_and_wake(me, lock, [&](SpinlockedState& state) { return state.give_up(me.core, mode); });
  }

  std::optional<std::uint64_t> wait_for_variable(Backend& me, LockRef lock, LockVariable variable,
                                                 std::uint64_t old) override {
    SpinlockedState& state = state_of(lock);
    for (;; sleep_in_queue(me, lock)) {
      const SpinGuard guard(me, state.mutex);
      if (!state.exclusive.get()) return std::nullopt;
      if (const std::uint64_t value = variable.value.load(Order::relaxed); value != old) return value;
      state.queue.join(me, Mode::until_free);
      // A contender that was woken earlier may take the lock next and then wait for us, so the current
      // holder's release must wake us.
      if (!fault("LW-5")) state.release_ok.set(true);
    }
  }

  void update_variable(Backend& me, LockRef lock, LockVariable variable, std::uint64_t value) override {
    change_and_wake(me, lock, [&](SpinlockedState& state) {
      variable.value.store(value, Order::relaxed);
      return state.queue.take_watchers(me.core);
    });
  }

  void release_and_clear(Backend& me, LockRef lock, LockVariable variable) override {
    change_and_wake(me, lock, [&](SpinlockedState& state) {
      variable.value.store(0, Order::relaxed);
      return state.give_up(me.core, Mode::exclusive);
    });
  }

  bool is_at_rest(LockRef lock) const override {
    const SpinlockedState& state = state_of(lock);
    return !state.mutex.is_held() && !state.exclusive.get() && state.shared.get() == 0 &&
           state.release_ok.get() && state.queue.empty();
  }

 private:
  template <class Change>
  static void change_and_wake(Backend& me, LockRef lock, Change change) {
    SpinlockedState& state = state_of(lock);
    state.mutex.lock(me);
    const WakeList woken = change(state);
    state.mutex.unlock();
    woken.wake(me);
  }
};

const Register<Spinlocked> kSpinlockedVariant({.name = "spinlocked",
                                               .summary = "counts and queue under a spinlock (up to 9.4)"});

}  // namespace
}  // namespace contend::ON_MACHINE
