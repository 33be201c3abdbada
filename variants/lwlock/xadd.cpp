// An LWLock that a reader takes with one fetch-and-add: Andres Freund's "wait-free" patch of 2014.
//
// A reader adds 1 and looks afterwards. If it met a writer it subtracts again, and in between it is a
// phantom: a writer may be refused a lock that nobody holds, and a releaser may not see zero. So a writer
// subtracts its weight and never stores 0, and backing out is a release like any other, which wakes the
// waiters if it leaves the lock free. retrying.hpp describes how a backend waits.
#include "retrying.hpp"

namespace contend::ON_MACHINE {
namespace {

struct XaddState {
  Atomic<std::uint32_t> holders{"lockcount"};
  Atomic<std::uint32_t> flags{"flags", kReleaseOk};
  SpinLock<"LWLock.mutex"> mutex;
  WaitQueue queue;

  bool is_held_exclusively() const { return holders.load(Order::acquire) >= kExclusive; }

  void lock_queue(Backend& me) { mutex.lock(me); }

  void unlock_queue(std::uint32_t set, std::uint32_t clear) {
    if (set != 0) flags.fetch_or(set);
    if (clear != 0) flags.fetch_and(~clear);
    mutex.unlock();
  }
};

class Xadd final : public RetryingLWLock<Xadd, XaddState> {
 public:
  explicit Xadd(Core& /*core*/) {}

  bool try_acquire(Backend& me, LockRef lock, Mode mode) override {
    Atomic<std::uint32_t>& holders = state_of(lock).holders;
    if (mode == Mode::exclusive) {
      std::uint32_t nobody = 0;
      return holders.compare_exchange(nobody, kExclusive);
    }
    if (holders.fetch_add(1) < kExclusive) return true;
    fault("LW-7") ? void(holders.fetch_sub(1)) : release(me, lock, Mode::shared);
    return false;
  }

  // The subtraction is a full fence, so we see HAS_WAITERS if a waiter's second attempt came before it.
  void release(Backend& me, LockRef lock, Mode mode) override {
    XaddState& state = state_of(lock);
    const bool now_free = state.holders.fetch_sub(weight_of(mode)) == weight_of(mode);
    if (now_free && wants_waking(state.flags.load(Order::relaxed))) wake_waiters(me, state);
  }

  bool is_at_rest(LockRef lock) const override {
    const XaddState& state = state_of(lock);
    return state.holders.load(Order::relaxed) == 0 && state.flags.load(Order::relaxed) == kReleaseOk &&
           !state.mutex.is_held() && state.queue.empty();
  }
};

const Register<Xadd> kXaddVariant({.name = "xadd",
                                   .summary = "readers use one fetch-and-add and back out (2014 patch)"});

}  // namespace
}  // namespace contend::ON_MACHINE
