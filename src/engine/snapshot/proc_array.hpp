// Connections, transaction ids, and what is known of their ends.
#pragma once

#include "engine/snapshot/snapshot.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

// A bit for each recent XID: whether it has committed. No transaction aborts, so older ones all have.
class StatusLog {
 public:
  explicit StatusLog(Core& core);

  // Under XidGenLock, before the XID is handed out.
  void make_room(Xid xid);

  void mark_committed(Backend& me, Xid xid);

  // `recent` is any XID that was handed out lately.
  bool has_committed(Xid xid, Xid recent) const;

  void audit(const Core& core) const { lock_.audit(core); }

 private:
  struct Word {
    Atomic<std::uint64_t> bits{"committed"};
  };

  Atomic<std::uint64_t>& word_of(Xid xid) const { return words_[number_of(xid) / 64 % words_.size()].bits; }
  static std::uint64_t bit_of(Xid xid) { return std::uint64_t{1} << number_of(xid) % 64; }

  LWLock lock_;
  Strided<Word> words_;
};

class ProcArray {
 public:
  explicit ProcArray(Core& core);

  void connect(Backend& me, ProcNo proc);
  void disconnect(Backend& me, ProcNo proc);

  // Sets me.xid.
  void assign_xid(Backend& me);

  void take_snapshot(Backend& me, Snapshot& snapshot);
  void release_snapshot(Backend& me) { variant_->clear_xmin(me); }

  // After its commit record is flushed, if it has an XID. From then on new snapshots see it. Clears me.xid.
  void commit(Backend& me);

  // Whether the changes of `creator` are part of what `me` sees with this snapshot.
  bool is_visible(const Backend& me, const Snapshot& snapshot, Xid creator) const;

  Xid horizon(Backend& me) { return variant_->horizon(me); }

  bool is_removable(Backend& me, const Snapshot& snapshot, Xid deleter) {
    return deleter == Xid::frozen || variant_->is_removable(me, snapshot, deleter);
  }

  int count_other_writers(const Backend& me) const {
    return variant_->count_xids() - (me.xid != Xid::none ? 1 : 0);
  }

  // Returns how many are connected.
  std::size_t audit() const;

 private:
  struct NextXid {
    Plain<Xid> xid{"nextXid"};
  };

  struct Group {
    Atomic<ProcNo> first{"procArrayGroupFirst", kNoProc};
  };

  struct SharedSpins {
    SpinLock<"ProcStructLock"> lock;
    Plain<int> spins_per_delay{"spins_per_delay", 100};
  };

  void clear(ProcNo proc, Xid xid);
  void clear_in_group(Backend& me);

  ProcArrayState state_;
  LWLock xid_lock_;
  NextXid& next_;
  Group& group_;
  SharedSpins& spins_;
  StatusLog status_;
  std::unique_ptr<SnapshotVariant> variant_;
};

}  // namespace contend::ON_MACHINE
