// The reference model of the proc array: what is known of each transaction's end and each snapshot in use.
//
// A commit takes effect at some instant inside its call, and so does a snapshot. Only what must hold for any
// such instants is asserted.
#pragma once

#include <bit>

#include "engine/snapshot/snapshot.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {

class CommitHistory {
 public:
  static constexpr int kMaxXids = 12;

  // A bit for each XID, in the order in which they are handed out.
  using XidSet = std::uint32_t;

  explicit CommitHistory(Xid first) {
    for (Xid& xid : xids_) xid = std::exchange(first, successor(first));
  }

  Xid xid(int index) const { return xids_[index]; }

  // Every snapshot that is begun from now on must take these for ended.
  XidSet known_ended() const { return known_ended_; }

  void assigned(Xid xid) {
    expect((assigned_ & set_of(xid)) == 0, "an XID was handed out twice");
    assigned_ |= set_of(xid);
  }

  void commit_begins(Xid xid) {
    committing_ |= set_of(xid);
    ended_before_[std::countr_zero(set_of(xid))] = known_ended_;
  }

  void commit_returns(Xid xid) { known_ended_ |= set_of(xid); }

  // `known_before` is known_ended() at the start of the call. Returns what the snapshot takes for ended.
  XidSet snapshot_returns(const Backend& me, const Snapshot& snapshot, XidSet known_before) {
    XidSet ended = 0;
    for (int i = 0; i < kMaxXids; ++i) {
      if (xids_[i] != me.xid && !snapshot.is_running(xids_[i])) ended |= only(i);
    }
    expect((known_before & ~ended) == 0,
           "a snapshot takes a transaction for running that had ended before it");
    expect((ended & ~committing_) == 0,
           "a snapshot takes a transaction for ended that has not begun to commit");
    for (int i = 0; i < kMaxXids; ++i) {
      expect((ended & only(i)) == 0 || (ended_before_[i] & ~ended) == 0,
             "a snapshot sees a transaction, but not one that had ended before it");
    }
    for (const XidSet other : last_seen_) {
      expect((ended & other) == ended || (ended & other) == other,
             "two snapshots disagree on the order in which transactions ended");
    }
    last_seen_[me.number] = ended;
    if (xmins_[me.number] == Xid::none) xmins_[me.number] = snapshot.xmin();
    check_horizon();
    return ended;
  }

  void snapshot_released(const Backend& me) { xmins_[me.number] = Xid::none; }

  // Versions that were deleted by transactions below this may be removed from now on.
  void horizon_found(Xid horizon) {
    for (int i = 0; i < kMaxXids; ++i) {
      expect((committing_ & only(i)) != 0 || !precedes(xids_[i], horizon),
             "a horizon has passed a transaction that is still running");
    }
    if (precedes(horizon_, horizon)) horizon_ = horizon;
    check_horizon();
  }

 private:
  XidSet set_of(Xid xid) const {
    const auto index = static_cast<int>(std::find(xids_.begin(), xids_.end(), xid) - xids_.begin());
    expect(index < kMaxXids, "an XID was handed out out of turn");
    return only(index);
  }

  void check_horizon() const {
    for (const Xid xmin : xmins_) {
      expect(
          xmin == Xid::none || !precedes(xmin, horizon_),
          "a horizon has passed the xmin of a snapshot in use, so vacuum may remove rows that it must see");
    }
  }

  std::array<Xid, kMaxXids> xids_{};
  XidSet assigned_ = 0;
  XidSet committing_ = 0;
  XidSet known_ended_ = 0;
  std::array<XidSet, kMaxXids> ended_before_{};
  std::array<XidSet, kMaxTasks> last_seen_{};
  std::array<Xid, kMaxTasks> xmins_{};
  Xid horizon_ = Xid::none;
};

}  // namespace contend::checking
