// The XIDs of all connections in an array without gaps, and xmin in each backend's own proc: PostgreSQL 14.
//
// A snapshot reads only the XIDs, 16 to a cache line, and a read-only workload never writes those. It no
// longer yields the horizon, so a backend keeps the last one that it computed, and computes another only for
// a version that this one cannot decide. Connecting shifts the array, under both locks so that holding either
// one keeps a backend's offset stable.
#pragma once

#include "engine/snapshot/snapshot.hpp"

namespace contend::ON_MACHINE {

class DenseSnapshots : public SnapshotVariant {
 public:
  explicit DenseSnapshots(const ProcArrayState& array)
      : array_(array),
        connected_(array.core),
        xids_(dense_array<Slot>(array.core, "ProcGlobal.xids")),
        subxid_states_(dense_array<SubxidState>(array.core, "ProcGlobal.subxidStates")),
        bounds_(array.core) {}

  void connect(ProcNo proc) final {
    const std::uint32_t offset = connected_.add(proc, [&](auto... move) { follow(move...); });
    xids_[offset].xid.store(Xid::none, Order::relaxed);
    clear_subxids(offset);
    proc_of(proc).offset.set(offset);
  }

  void disconnect(ProcNo proc) final {
    connected_.remove(proc, [&](auto... move) { follow(move...); });
  }

  void publish_xid(Backend& me, Xid xid) final { set_xid(me.proc, xid); }
  // Release orders the snapshot's reads before pruning. The content locks also do.
  void clear_xmin(Backend& me) final { me.proc.xmin.store(Xid::none, Order::release); }

  void publish_subxids(Backend& me, SubxidStatus status) final {
    subxid_states_[me.proc.offset.get()].status.store(status, Order::release);
  }
  bool copies_subxids() const final { return true; }

  void clear_transaction(ProcNo proc) override {
    set_xid(proc_of(proc), Xid::none);
    clear_subxids(proc_of(proc).offset.get());
    proc_of(proc).xmin.store(Xid::none, Order::relaxed);
  }

  void take(Backend& me, Snapshot& snapshot) override {
    HeldLock held(me, array_.lock, Mode::shared);
    scan(me, snapshot);
    publish_xmin_and_release(me.proc.xmin, snapshot, held);
  }

  Xid horizon(Backend& me) final {
    const HeldLock held(me, array_.lock, Mode::shared);
    Xid oldest = array_.xmax();
    for (std::uint32_t offset = 0, size = connected_.size(); offset < size; ++offset) {
      oldest = earliest(oldest, xids_[offset].xid.load(Order::relaxed));
      oldest = earliest(oldest, proc_of(connected_.entries()[offset].number.get()).xmin.load(Order::relaxed));
    }
    return oldest;
  }

  bool is_removable(Backend& me, const Snapshot& snapshot, Xid deleter) final {
    Bounds& bounds = bounds_[me];
    const bool undecided = !precedes(deleter, bounds.maybe_needed) && precedes(deleter, snapshot.xmin());
    if (undecided && bounds.computed_for != snapshot.xmin()) bounds = {horizon(me), snapshot.xmin()};
    return precedes(deleter, bounds.maybe_needed);
  }

  int count_xids() const final {
    int count = 0;
    for_each_xid([&](Xid, std::size_t) { ++count; });
    return count;
  }

  std::size_t audit() const final {
    expect(count_xids() == 0, "an XID is left in the dense array");
    for (std::uint32_t offset = 0; offset < connected_.size(); ++offset) {
      const Proc& proc = proc_of(connected_.entries()[offset].number.get());
      expect(proc.offset.get() == offset, "a proc's offset in the dense arrays is wrong");
      expect(proc.xid.load(Order::relaxed) == Xid::none && proc.xmin.load(Order::relaxed) == Xid::none,
             "an XID or an xmin is left in a proc");
    }
    return connected_.size();
  }

 protected:
  // Under ProcArrayLock.
  void scan(Backend& me, Snapshot& snapshot) const {
    snapshot.start(array_.xmax(), me.xid);
    for_each_xid([&](Xid xid, std::size_t offset) {
      if (xid == me.xid) return;
      snapshot.add(xid);
      if (!array_.has_subtransactions() || snapshot.overflowed() || !precedes(xid, snapshot.xmax())) return;
      const SubxidStatus status = subxid_states_[offset].status.load(Order::relaxed);
      if (status != SubxidStatus::none)
        array_.copy_subxids(snapshot, connected_.entries()[offset].number.get(), status);
    });
  }

  const ProcArrayState& array_;

 private:
  struct Slot {
    Atomic<Xid> xid{"xid"};
  };

  struct SubxidState {
    Atomic<SubxidStatus> status{"subxidStatus"};
  };

  template <class Item>
  static Item* dense_array(Core& core, const char* name) {
    return &core.arena.zeroed_array<Item>(name, core.config.procs())[0];
  }

  struct Bounds {
    Xid maybe_needed = Xid::none;  // a horizon that was once exact
    Xid computed_for = Xid::none;  // the snapshot's xmin at that time
  };

  Proc& proc_of(ProcNo proc) const { return array_.core.proc(proc); }

  void set_xid(Proc& proc, Xid xid) {
    proc.xid.store(xid, Order::relaxed);
    xids_[proc.offset.get()].xid.store(xid, Order::relaxed);
  }

  // Only if it is set, so that the array's cache lines stay shared among the scanners.
  void clear_subxids(std::uint32_t offset) {
    Atomic<SubxidStatus>& status = subxid_states_[offset].status;
    if (array_.has_subtransactions() && status.load(Order::relaxed) != SubxidStatus::none)
      status.store(SubxidStatus::none, Order::relaxed);
  }

  void follow(ProcNo proc, std::uint32_t from, std::uint32_t to) {
    xids_[to].xid.store(xids_[from].xid.load(Order::relaxed), Order::relaxed);
    subxid_states_[to].status.store(subxid_states_[from].status.load(Order::relaxed), Order::relaxed);
    proc_of(proc).offset.set(to);
  }

  template <class Visit>
  void for_each_xid(Visit visit) const {
    const std::span slots(xids_, connected_.size());
    machine::scan(slots.data(), slots.size());
    for (const Slot& slot : slots) {
      if (const Xid xid = slot.xid.scanned(); xid != Xid::none) [[unlikely]]
        visit(xid, static_cast<std::size_t>(&slot - xids_));
    }
  }

  ConnectedProcs connected_;
  Slot* xids_;
  SubxidState* subxid_states_;
  PerBackend<Bounds> bounds_;
};

}  // namespace contend::ON_MACHINE
