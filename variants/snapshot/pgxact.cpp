// Each proc has a 12-byte record with its XID and its xmin, and a snapshot reads both of every connection:
// PostgreSQL 9.2 to 13.
//
// The scan yields the horizon for nothing. The price: even a read-only transaction writes its xmin, five
// records share a cache line, and every scanner has that cache line. So snapshots keep missing in the cache
// although their result never changes, and idle connections cost as much to pass as busy ones.
#include "engine/snapshot/snapshot.hpp"

namespace contend::ON_MACHINE {
namespace {

struct Xact {
  Atomic<Xid> xid{"xid"};
  Atomic<Xid> xmin{"xmin"};
  Plain<std::uint8_t> flags{"vacuumFlags"};  // a vacuum worker, which snapshots pass over, would set one
  Plain<std::uint16_t> subtransactions{"nxids"};
};
static_assert(sizeof(Xact) == 12);

class Pgxact final : public SnapshotVariant {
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
  void clear_xmin(Backend& me) override { xacts_[me.number].xmin.store(Xid::none, Order::release); }

  void clear_transaction(ProcNo proc) override {
    xacts_[proc].xid.store(Xid::none, Order::relaxed);
    xacts_[proc].xmin.store(Xid::none, Order::relaxed);
  }

  void take(Backend& me, Snapshot& snapshot) override {
    HeldLock held(me, array_.lock, Mode::shared);
    snapshot.start(array_.xmax(), me.xid);
    const Xid oldest_xmin = scan([&](Xid xid) {
      if (xid != me.xid) snapshot.add(xid);
    });
    horizons_[me] = earliest(oldest_xmin, snapshot.xmin());
    publish_xmin_and_release(xacts_[me.number].xmin, snapshot, held);
  }

  Xid horizon(Backend& me) override {
    const HeldLock held(me, array_.lock, Mode::shared);
    Xid oldest_xid = Xid::none;
    const Xid oldest_xmin = scan([&](Xid xid) { oldest_xid = earliest(xid, oldest_xid); });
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
    expect(scan([](Xid) { machine::fail("an XID is left in PGXACT"); }) == array_.xmax(),
           "an xmin is left in PGXACT");
    return connected_.size();
  }

 private:
  // Calls visit(xid) for each XID. Returns the oldest xmin, or xmax if that is older.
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
      if (const Xid xid = xact.xid.scanned(); xid != Xid::none) visit(xid);
    }
    return oldest_xmin;
  }

  const ProcArrayState& array_;
  ConnectedProcs connected_;
  Xact* xacts_;
  PerBackend<Xid> horizons_;  // as of each backend's last snapshot
};

const Register<Pgxact> registration({.name = "pgxact",
                                     .summary = "scans every connection's XID and xmin (9.2 to 13)"});

}  // namespace
}  // namespace contend::ON_MACHINE
