// Each proc has a record with its XID and its xmin, and a snapshot reads both of every connection.
//
// A backend writes its own record without ProcArrayLock, except at commit, so a scan loads each field once.
// The scan also yields the horizon, at no further cost. The records lie `alignment` bytes apart, or as close
// as they can.
#pragma once

#include "engine/snapshot/snapshot.hpp"

namespace contend::ON_MACHINE {

template <std::size_t alignment>
class Pgxact final : public SnapshotVariant {
  struct alignas(alignment) Xact {
    Atomic<Xid> xid{"xid"};
    Atomic<Xid> xmin{"xmin"};
    Plain<std::uint8_t> flags{"vacuumFlags"};  // a vacuum worker, which snapshots pass over, would set one
    Atomic<SubxidStatus> subxids{"nxids"};
  };
  static_assert(sizeof(Xact) == std::max<std::size_t>(12, alignment));

 public:
  explicit Pgxact(const ProcArrayState& array)
      : array_(array),
        connected_(array.core),
        xacts_(&array.core.arena.zeroed_array<Xact>("PGXACT", array.core.config.procs())[0]),
        horizons_(array.core) {}

  void connect(ProcNo proc) override {
    connected_.add(proc, [](auto...) {});
  }
  void disconnect(ProcNo proc) override {
    connected_.remove(proc, [](auto...) {});
  }
  void publish_xid(Backend& me, Xid xid) override { xacts_[me.number].xid.store(xid, Order::relaxed); }
  // Release orders the snapshot's reads before pruning. The content locks also do.
  void clear_xmin(Backend& me) override { xacts_[me.number].xmin.store(Xid::none, Order::release); }

  void publish_subxids(Backend& me, SubxidStatus status) override {
    xacts_[me.number].subxids.store(status, Order::release);
  }
  bool copies_subxids() const override { return true; }

  void clear_transaction(ProcNo proc) override {
    if (array_.has_subtransactions()) xacts_[proc].subxids.store(SubxidStatus::none, Order::relaxed);
    xacts_[proc].xid.store(Xid::none, Order::relaxed);
    xacts_[proc].xmin.store(Xid::none, Order::relaxed);
  }

  void take(Backend& me, Snapshot& snapshot) override {
    HeldLock held(me, array_.lock, Mode::shared);
    snapshot.start(array_.xmax(), me.xid);
    const Xid oldest_xmin = scan([&](Xid xid, ProcNo proc) {
      if (xid == me.xid) return;
      snapshot.add(xid);
      if (!array_.has_subtransactions() || snapshot.overflowed() || !precedes(xid, snapshot.xmax())) return;
      const SubxidStatus status = xacts_[proc].subxids.scanned();
      if (status != SubxidStatus::none) array_.copy_subxids(snapshot, proc, status);
    });
    horizons_[me] = earliest(oldest_xmin, snapshot.xmin());
    publish_xmin_and_release(xacts_[me.number].xmin, snapshot, held);
  }

  Xid horizon(Backend& me) override {
    const HeldLock held(me, array_.lock, Mode::shared);
    Xid oldest_xid = Xid::none;
    const Xid oldest_xmin = scan([&](Xid xid, ProcNo) { oldest_xid = earliest(xid, oldest_xid); });
    return earliest(oldest_xmin, oldest_xid);
  }

  bool is_removable(Backend& me, const Snapshot& /*snapshot*/, Xid deleter) override {
    return precedes(deleter, horizons_[me]);
  }

  int count_xids() const override {
    const std::span backends(xacts_, array_.core.config.backends());
    machine::scan(backends.data(), backends.size());
    return static_cast<int>(std::count_if(backends.begin(), backends.end(),
                                          [](const Xact& xact) { return xact.xid.scanned() != Xid::none; }));
  }

  std::size_t audit() const override {
    expect(scan([](Xid, ProcNo) { machine::fail("an XID is left in PGXACT"); }) == array_.xmax(),
           "an xmin is left in PGXACT");
    return connected_.size();
  }

 private:
  // Calls visit(xid, proc) for each XID. Returns the oldest xmin, or xmax if that is older.
  template <class Visit>
  Xid scan(Visit visit) const {
    Xid oldest_xmin = array_.xmax();
    const std::span procs(connected_.entries(), connected_.size());
    if (procs.empty()) return oldest_xmin;
    machine::scan(procs.data(), procs.size());
    const Xact* const xacts = xacts_;
    const ProcNo first = procs.front().number.scanned();
    machine::scan(xacts + first, procs.back().number.scanned() - first + 1);
    for (const ConnectedProcs::Entry& proc : procs) {
      const Xact& xact = xacts[proc.number.scanned()];
      if (xact.flags.scanned() != 0) continue;
      oldest_xmin = earliest(oldest_xmin, xact.xmin.scanned());
      if (const Xid xid = xact.xid.scanned(); xid != Xid::none)
        visit(xid, static_cast<ProcNo>(&xact - xacts));
    }
    return oldest_xmin;
  }

  const ProcArrayState& array_;
  ConnectedProcs connected_;
  Xact* xacts_;
  PerBackend<Xid> horizons_;  // as of each backend's last snapshot
};

}  // namespace contend::ON_MACHINE
