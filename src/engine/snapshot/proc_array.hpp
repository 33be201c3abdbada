// Connections, transaction ids, and what is known of their ends.
#pragma once

#include "engine/snapshot/snapshot.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

class ParentLog;
class StatusLog;

class ProcArray {
 public:
  // If the configuration has a long transaction, it is open from now until the audit.
  explicit ProcArray(Core& core, const Needs& needs = {.writes = true});
  ~ProcArray();

  void connect(Backend& me, ProcNo proc);
  void disconnect(Backend& me, ProcNo proc);

  // Sets me.xid.
  void assign_xid(Backend& me);

  // Starts a subtransaction of me.xid. It commits when its parent does.
  Xid assign_subxid(Backend& me);
  std::span<const Xid> subxids(const Backend& me) const {
    return {local_[me].subxids, local_[me].subxid_count};
  }

  bool is_own(const Backend& me, Xid xid) const {
    return xid == me.xid || (state_.has_subtransactions() && std::ranges::count(subxids(me), xid) > 0);
  }

  void take_snapshot(Backend& me, Snapshot& snapshot);
  void release_snapshot(Backend& me) { variant_->clear_xmin(me); }

  // Ends the transaction, so that new snapshots see it, and clears me.xid. If it has an XID, call this after
  // its commit record is logged and, with synchronous_commit, flushed.
  void commit(Backend& me);

  // Whether another backend's XID is running according to the snapshot. If the snapshot has overflowed, this
  // reads pg_subtrans.
  bool is_running(Backend& me, const Snapshot& snapshot, Xid xid) {
    const bool needs_parent = snapshot.overflowed() && precedes(xid, snapshot.xmax());
    return snapshot.is_running(needs_parent ? topmost(me, xid, snapshot.xmin()) : xid);
  }

  // Whether another backend's XID is running at this instant. `snapshot` is the one that `me` is using.
  bool is_in_progress(Backend& me, const Snapshot& snapshot, Xid xid);

  // Reads pg_xact. A transaction is committed there a moment before it stops running.
  bool has_committed(Backend& me, Xid xid);

  // The XID's top-level transaction, or an ancestor that precedes `xmin`.
  Xid topmost(Backend& me, Xid xid, Xid xmin);

  // Whether the changes of `creator` are part of what `me` sees with this snapshot.
  bool is_visible(Backend& me, const Snapshot& snapshot, Xid creator);

  // The transaction that committed `age` transactions before the run's start.
  Xid xid_before_run(std::uint64_t age) const;

  // Like xid_before_run, but Xid::frozen for a transaction from before the long transaction began.
  Xid past_xid(std::uint64_t age) const;

  Xid horizon(Backend& me) { return variant_->horizon(me); }

  bool is_removable(Backend& me, const Snapshot& snapshot, Xid deleter) {
    return deleter == Xid::frozen || variant_->is_removable(me, snapshot, deleter);
  }

  int count_other_writers(const Backend& me) const {
    return variant_->count_xids() - (me.xid != Xid::none ? 1 : 0);
  }

  // Ends the long transaction. Returns how many are connected after that.
  std::size_t audit();

 private:
  // A backend's private state. The arrays take memory only where they are used.
  struct Local {
    Xid* subxids = nullptr;  // all of its own transaction's
    std::size_t subxid_count = 0;
    Xid* snapshot_subxids = nullptr;
    Xid* scan_xids = nullptr;  // the lists of is_in_progress's scan
    Xid* scan_subxids = nullptr;
    std::span<std::uint32_t> snapshot_bits, scan_bits;  // for RecentXids
  };

  struct Group {
    Atomic<ProcNo> first{"procArrayGroupFirst", kNoProc};
  };

  struct SharedSpins {
    SpinLock<"ProcStructLock"> lock;
    Plain<int> spins_per_delay{"spins_per_delay", kMaxSpins};
  };

  void allocate_local_arrays(const Needs& needs);
  void allocate_recent_xids();
  void begin_long_transaction();
  void end_long_transaction();
  Xid draw_xid(Backend& me);
  void publish_subxid(Backend& me, std::size_t index, Xid xid);
  void fill(Backend& me, Snapshot& snapshot, Xid* subxid_storage);
  void clear(ProcNo proc, Xid latest);
  void clear_in_group(Backend& me, Xid latest);

  ProcArrayState state_;
  LWLock xid_lock_;
  Group& group_;
  SharedSpins& spins_;
  const std::uint32_t max_subxids_;  // of a client's transaction
  const Xid first_of_run_;
  PerBackend<Local> local_;
  std::unique_ptr<ParentLog> parents_;
  std::unique_ptr<StatusLog> status_;
  std::unique_ptr<SnapshotVariant> variant_;
};

}  // namespace contend::ON_MACHINE
