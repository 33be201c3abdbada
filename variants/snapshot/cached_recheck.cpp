// Reuses the last snapshot without the lock, safely: `cached-lockfree` with its race on xmin closed.
//
//  1. Publish the old snapshot's xmin.
//  2. Fence, and look at the counter of completed transactions.
//  3. If that has moved, withdraw the xmin and take the locked path.
//
// A horizon above our xmin needs a commit first. Either that commit's count is seen in step 2, or our xmin
// was published before it and the horizon's scan finds it. A scan may briefly see an xmin that is withdrawn,
// which only makes it more cautious. The price: one fence.
#include "cached.hpp"

namespace contend::ON_MACHINE {
namespace {

class CachedRecheck final : public CachedSnapshots {
 public:
  using CachedSnapshots::CachedSnapshots;

  void take(Backend& me, Snapshot& snapshot) override {
    // This first check avoids the fence when commits are frequent. An xmin that is already published is no
    // later than the snapshot's.
    if (me.xid != Xid::none || !is_current(snapshot)) return CachedSnapshots::take(me, snapshot);
    if (me.proc.xmin.load(Order::relaxed) != Xid::none) return;
    me.proc.xmin.store(snapshot.xmin(), Order::relaxed);
    if (!fault("SNAP-8")) machine::fence(Order::full);
    if (is_current(snapshot)) return;
    clear_xmin(me);
    CachedSnapshots::take(me, snapshot);
  }
};

const Register<CachedRecheck> kCachedRecheckVariant(
    {.name = "cached-recheck", .summary = "reuses the last snapshot without the lock, and checks again"});

}  // namespace
}  // namespace contend::ON_MACHINE
