// `cas`, except that a reader takes the lock with one fetch-and-add and never backs out. It follows the patch
// that Zhiguo Zhou posted in 2025.
//
//  1. A reader that is prepared to wait adds 1. It holds the lock if no writer did.
//  2. Otherwise it leaves its count behind, and waits as usual.
//  3. The writer's release clears the exclusive bit and the whole count in one fetch-and-and.
//
// While a writer holds the lock no reader does, so every count that it clears is such a leftover. Unlike in
// `xadd`, a free lock never looks taken, and a refused reader has nobody to wake. A conditional attempt keeps
// the CAS, because a backend could repeat it until the count overflows; a waiting one sleeps after two
// attempts. The price: the count is meaningless while a writer holds the lock.
#include "one_word.hpp"

namespace contend::ON_MACHINE {
namespace {

class LazyXadd final : public OneWordLWLock<LazyXadd> {
 public:
  explicit LazyXadd(Core& /*core*/) {}

  bool try_before_waiting(Backend& me, LockRef lock, Mode mode) {
    if (mode == Mode::exclusive) return try_acquire(me, lock, mode);
    return (state_of(lock).flags.fetch_add(1) & kExclusive) == 0;
  }

  void release(Backend& me, LockRef lock, Mode mode) override {
    if (mode == Mode::shared || fault("LW-8")) return OneWordLWLock::release(me, lock, mode);
    wake_if_free(me, lock, state_of(lock).flags.fetch_and(~kHolders) & ~kHolders);
  }
};

const Register<LazyXadd> kLazyXaddVariant(
    {.name = "lazy-xadd", .summary = "readers use one fetch-and-add and never back out (2025 patch)"});

}  // namespace
}  // namespace contend::ON_MACHINE
