// pg_xact: two bits for each XID, which say whether it has committed.
//
// With `group_status`, as from PostgreSQL 11, a committer that finds its page's lock taken joins a stack. The
// first to join waits for the lock, and then sets the status of all who have joined meanwhile.
#pragma once

#include "engine/slru/parent_log.hpp"

namespace contend::ON_MACHINE {

class StatusLog {
 public:
  StatusLog(Core& core, ParentLog& parents, XidRange past);

  // Under XidGenLock, before the XID is handed out.
  void extend(Backend& me, Xid xid) { cache_.extend(me, xid); }

  // `children` are in the order in which they were handed out. The tree commits at once for every reader.
  void commit(Backend& me, Xid top, std::span<const Xid> children);

  bool has_committed(Backend& me, Xid xid);

  void audit(const Core& core) const;

 private:
  // A larger tree would make the leader hold the lock for too long.
  static constexpr std::size_t kMaxChildrenInGroup = 5;

  enum class Status : std::uint32_t { in_progress = 0, committed = 1, sub_committed = 3 };

  struct Tree {
    std::size_t size;
    std::array<Xid, 1 + kMaxChildrenInGroup> xids;
  };

  // The fields of PGPROC through which a backend joins a group.
  struct alignas(2 * kLineSize) Member {
    Atomic<bool> waiting{"clogGroupMember"};
    Atomic<ProcNo> next{"clogGroupNext", kNoProc};
    Atomic<std::uint32_t> page{"clogGroupMemberPage"};
    Plain<Tree> tree{"clogGroupMemberXid"};
  };

  struct Group {
    Atomic<ProcNo> first{"clogGroupFirst", kNoProc};
  };

  void set_by_page(Backend& me, std::span<const Xid> xids, Status status);
  void commit_on_page(Backend& me, LWLock held, Xid top, std::span<const Xid> children);
  bool commit_in_group(Backend& me, Xid top, std::span<const Xid> children);
  void lead_group(Backend& me, LWLock held);

  ParentLog& parents_;
  SlruCache cache_;
  Group& group_;
  Strided<Member> members_;
  PerBackend<Xid> last_committed_;  // the answer to the backend's last lookup, which it often repeats
};

}  // namespace contend::ON_MACHINE
