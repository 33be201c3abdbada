// Reuses the last snapshot without taking the lock: Andres Freund's prototype of March 2020.
//
// While nothing commits, a snapshot writes no cache line that another backend reads.
//
// Unsafe: between the look at the counter and the store of xmin, a transaction in the snapshot's list can
// commit and a horizon can be computed that knows nothing of us. Pruning can then remove a row version that
// the snapshot must see.
#include "cached.hpp"

namespace contend::ON_MACHINE {
namespace {

class CachedLockfree final : public CachedSnapshots {
 public:
  using CachedSnapshots::CachedSnapshots;

  void take(Backend& me, Snapshot& snapshot) override {
    if (me.xid != Xid::none || !is_current(snapshot)) return CachedSnapshots::take(me, snapshot);
    if (me.proc.xmin.load(Order::relaxed) == Xid::none) me.proc.xmin.store(snapshot.xmin(), Order::relaxed);
  }
};

const Register<CachedLockfree> kCachedLockfreeVariant(
    {.name = "cached-lockfree",
     .summary = "reuses the last snapshot, without the lock (2020 prototype)",
     .unsafe = "it has a race on xmin"});

}  // namespace
}  // namespace contend::ON_MACHINE
