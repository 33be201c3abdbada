// Reusing a snapshot until some transaction with an XID ends.
//
// A counter is raised under the exclusive lock at each such end, and a snapshot is stamped with it. Handing
// out an XID needs no count, since a new XID is at or above every xmax and so counts as running already.
#pragma once

#include "dense.hpp"

namespace contend::ON_MACHINE {

class CachedSnapshots : public DenseSnapshots {
 public:
  explicit CachedSnapshots(const ProcArrayState& array)
      : DenseSnapshots(array), completions_(array.completed.count) {}

  void clear_transaction(ProcNo proc) final {
    DenseSnapshots::clear_transaction(proc);
    if (!fault("SNAP-5")) completions_.store(completions_.load(Order::relaxed) + 1, Order::relaxed);
  }

  void take(Backend& me, Snapshot& snapshot) override {
    HeldLock held(me, array_.lock, Mode::shared);
    if (const std::uint64_t completions = completions_.load(Order::relaxed); snapshot.stamp != completions) {
      scan(me, snapshot);
      snapshot.stamp = completions;
    }
    publish_xmin_and_release(me.proc.xmin, snapshot, held);
  }

 protected:
  bool is_current(const Snapshot& snapshot) const {
    return snapshot.stamp == completions_.load(Order::relaxed);
  }

 private:
  Atomic<std::uint64_t>& completions_;
};

}  // namespace contend::ON_MACHINE
