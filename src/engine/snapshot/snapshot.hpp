// The `snapshot` axis: where backends publish their transactions, and how a snapshot is made from that.
#pragma once

#include <span>

#include "engine/lwlock/lwlock.hpp"
#include "engine/snapshot/recent_xids.hpp"

namespace contend::ON_MACHINE {

// Which transactions had not ended at one instant. A backend has one, which keeps its contents between uses.
class Snapshot {
 public:
  // `storage` has room for the XID of every backend.
  explicit Snapshot(Xid* storage) : running_(storage) {}

  Xid xmin() const { return xmin_; }
  Xid xmax() const { return xmax_; }
  std::span<const Xid> running() const { return {running_, recent_.copy_to(running_ + count_)}; }

  // Some backend had more subtransactions than it could publish, so only top-level XIDs can be tested.
  bool overflowed() const { return overflowed_; }

  bool is_running(Xid xid) const {
    if (!precedes(xid, xmax_)) return true;
    if (precedes(xid, xmin_)) return false;
    return recent_.contains(xid) || std::find(running_, running_ + count_, xid) != running_ + count_ ||
           std::find(subxids_, subxids_ + subxid_count_, xid) != subxids_ + subxid_count_;
  }

  void start(Xid xmax, Xid own) {
    xmax_ = xmax;
    xmin_ = earliest(xmax, own);
    count_ = subxid_count_ = 0;
    recent_.clear(xmax);
    overflowed_ = false;
  }

  // Another backend's XID.
  void add(Xid xid) {
    if (!precedes(xid, xmax_)) return;
    xmin_ = earliest(xmin_, xid);
    if (machine::kNeedsRealBlocks || !recent_.add(xid)) running_[count_++] = xid;
  }

  void keep_recent_xids_in(std::span<std::uint32_t> storage) { recent_.keep_in(storage); }

  // `storage` has room for the subtransactions that all backends can publish.
  void keep_subxids_in(Xid* storage) { subxids_ = storage; }
  void add_subxid(Xid xid) { subxids_[subxid_count_++] = xid; }
  void mark_overflowed() { overflowed_ = true; }

  std::uint64_t stamp = 0;  // for the variants that reuse it; 0: not to be reused

 private:
  Xid xmin_ = Xid::none;
  Xid xmax_ = Xid::none;
  std::size_t count_ = 0;
  Xid* running_;
  RecentXids recent_;  // These are not in the list.
  std::size_t subxid_count_ = 0;
  Xid* subxids_ = nullptr;
  bool overflowed_ = false;
};

// How many subtransactions a backend has published in its proc, and whether it has had more.
enum class SubxidStatus : std::uint16_t { none = 0, overflowed = 0x100 };

// What the variants share with the common code.
struct ProcArrayState {
  // These change under `lock`, held exclusively.
  struct Completed {
    Plain<Xid> latest{"latestCompletedXid"};
    alignas(8) Atomic<std::uint64_t> count{"xactCompletionCount", 1};  // for variants that reuse snapshots
  };

  // One cache line, with PostgreSQL's offsets. Assigning an XID therefore invalidates it for the backends
  // that take snapshots.
  struct Variables {
    std::array<std::byte, 8> oids{};
    Plain<Xid> next_xid{"nextXid"};  // under XidGenLock
    std::array<std::byte, 36> wraparound_limits{};
    Completed completed;
  };
  static_assert(sizeof(Variables) == kLineSize);

  struct Subxid {
    Plain<Xid> xid{"subxids"};
  };

  // `subxids_per_backend` is 0 if no backend will have a subtransaction.
  ProcArrayState(Core& engine_core, std::uint32_t subxids_per_backend);

  bool has_subtransactions() const { return subxids.stride() > 0; }

  // Under `lock`: adds the subtransactions of a backend whose XID is in the snapshot, and whose status the
  // caller has loaded once.
  void copy_subxids(Snapshot& snapshot, ProcNo proc, SubxidStatus status) const;

  // The first XID that no snapshot taken now can see.
  Xid xmax() const { return successor(completed.latest.get()); }

  Core& core;
  const LWLock lock;
  Variables& variables;
  Completed& completed;
  const Strided<Subxid> subxids;  // the first of each backend's array
};

class SnapshotVariant : public Pluggable<SnapshotVariant, const ProcArrayState> {
 public:
  static constexpr const char* kAxis = "snapshot";

  // Under ProcArrayLock and XidGenLock, both exclusive.
  virtual void connect(ProcNo proc) = 0;
  virtual void disconnect(ProcNo proc) = 0;

  // Under XidGenLock only, so scanners must load each XID just once.
  virtual void publish_xid(Backend& me, Xid xid) = 0;

  // Under XidGenLock only. A variant that says it copies subtransactions stores the status with
  // Order::release, and passes it to ProcArrayState::copy_subxids in each scan. With any other variant, every
  // snapshot counts as overflowed in a run that has subtransactions.
  virtual void publish_subxids(Backend& /*me*/, SubxidStatus /*status*/) {}
  virtual bool copies_subxids() const { return false; }

  // Under ProcArrayLock, exclusive: the transaction has ended, so clear all that it has published.
  virtual void clear_transaction(ProcNo proc) = 0;

  // Fills the snapshot, and publishes its xmin unless the backend has published one already.
  virtual void take(Backend& me, Snapshot& snapshot) = 0;

  // With no lock: the backend has no snapshot any more. A releasing store keeps the reads under the snapshot
  // ahead of the pruning that it allows, without relying on the pages' content locks for that.
  virtual void clear_xmin(Backend& me) = 0;

  // The oldest XID that any backend runs or may yet see as running.
  virtual Xid horizon(Backend& me) = 0;

  // Whether a version that this committed transaction deleted can be removed. The answer may be false when it
  // could be true, but never the other way round. The backend has a snapshot.
  virtual bool is_removable(Backend& me, const Snapshot& snapshot, Xid deleter) = 0;

  // An estimate, without the lock, of how many backends have an XID.
  virtual int count_xids() const = 0;

  // At rest, with no transaction open. Returns how many are connected.
  virtual std::size_t audit() const = 0;
};

// Ends a scan. The xmin must be published before ProcArrayLock is released, or a horizon computed afterwards
// could miss it.
inline void publish_xmin_and_release(Atomic<Xid>& xmin, const Snapshot& snapshot, HeldLock& proc_array) {
  if (fault("SNAP-2")) proc_array.release();
  if (xmin.load(Order::relaxed) == Xid::none) xmin.store(snapshot.xmin(), Order::relaxed);
  proc_array.release();
}

// The connected procs in ascending order: PostgreSQL's pgprocnos. Changed under both locks.
class ConnectedProcs {
 public:
  struct Entry {
    Plain<ProcNo> number{"pgprocno"};
  };

  explicit ConnectedProcs(Core& core)
      : size_(core.arena.make<Size>("procArray")),
        entries_(&core.arena.zeroed_array<Entry>("pgprocnos", core.config.procs())[0]) {}

  // Without a lock, the result may be slightly out of date.
  std::uint32_t size() const { return size_.procs.load(Order::relaxed); }
  const Entry* entries() const { return entries_; }

  // These call moved(proc, from, to) for each entry that shifts. `add` returns the new entry's place.
  template <class Moved>
  std::uint32_t add(ProcNo proc, Moved moved) {
    std::uint32_t place = size();
    size_.procs.store(place + 1, Order::relaxed);
    for (; place > 0 && entries_[place - 1].number.get() > proc; --place) shift(place - 1, place, moved);
    entries_[place].number.set(proc);
    return place;
  }

  template <class Moved>
  void remove(ProcNo proc, Moved moved) {
    const std::uint32_t last = size() - 1;
    const Entry* found = std::partition_point(entries_, entries_ + last,
                                              [&](const Entry& entry) { return entry.number.get() < proc; });
    for (auto place = static_cast<std::uint32_t>(found - entries_); place < last; ++place)
      shift(place + 1, place, moved);
    size_.procs.store(last, Order::relaxed);
  }

 private:
  struct Size {
    Atomic<std::uint32_t> procs{"numProcs"};
  };

  template <class Moved>
  void shift(std::uint32_t from, std::uint32_t to, Moved moved) {
    const ProcNo proc = entries_[from].number.get();
    entries_[to].number.set(proc);
    moved(proc, from, to);
  }

  Size& size_;
  Entry* entries_;
};

}  // namespace contend::ON_MACHINE
