#include "commands/check/bugs.hpp"

namespace contend {

const std::vector<Bug>& bugs() {
  static const std::vector<Bug> list{
      {"SPIN-1", "pin", "spinlocked", "constructed", "a spinlock is taken by a load and then a store"},
      {"LW-1", "lwlock", "cas", "constructed", "a waiter does not try again after joining the queue"},
      {"LW-2", "lwlock", "cas", "constructed", "a woken waiter does not raise RELEASE_OK"},
      {"LW-3", "lwlock", "cas", "constructed", "a picked waiter that got the lock does not raise RELEASE_OK"},
      {"LW-4", "lwlock", "cas", "historical", "the waker lowers the waiter's flag before it reads its link"},
      {"LW-5", "lwlock", "cas", "historical", "a watcher of a lock's variable does not raise RELEASE_OK"},
      {"LW-6", "lwlock", "cas", "historical",
       "a queued watcher looks again at the lock, not at its variable"},
      {"LW-7", "lwlock", "xadd", "constructed", "a reader that backs out wakes nobody"},
      {"BUF-1", "retag", "two-lock", "constructed", "the old partition is always locked before the new"},
      {"BUF-2", "retag", "two-lock", "constructed", "a victim is retagged without a last look at its pins"},
      {"BUF-3", "retag", "two-lock", "constructed", "a lookup unlocks the partition before it pins"},
      {"BUF-4", "retag", "two-lock", "constructed",
       "a page that another backend has just mapped is mapped again"},
      {"BUF-5", "pin", "cas", "constructed", "TAG_VALID is set once, even on a locked header"},
      {"BUF-6", "pin", "cas", "constructed", "unpinning subtracts, even from a locked header"},
      {"BUF-7", "clock", "atomic", "constructed", "the clock hand is folded back by a plain store"},
      {"HASH-1", "freelist", "partitioned", "review", "dealing entries to the lists drops the remainder"},
      {"HASH-2", "freelist", "partitioned", "review", "an empty free list does not borrow"},
      {"HASH-3", "freelist", "partitioned", "constructed", "a borrower does not lock the lender's list"},
      {"HASH-4", "freelist", "partitioned", "constructed", "a borrowed entry is counted at the lender"},
      {"WAL-1", "wal", "slots", "reconstructed", "a segment switch waits for its own slot"},
      {"WAL-2", "wal", "slots", "constructed",
       "an inserter that needs a page does not advertise its position"},
      {"WAL-3", "wal", "slots", "constructed", "a flusher waits for insertions while it holds WALWriteLock"},
      {"WAL-4", "wal", "slots", "historical", "an inserter advertises its page's start, behind a flusher"},
      {"WAL-5", "wal", "slots", "review", "no fence between finding a page prepared and copying into it"},
      {"WAL-6", "wal", "slots", "constructed", "space is reserved before a slot is taken"},
      {"WAL-7", "wal", "slots", "constructed", "a flusher takes a held slot without a position for idle"},
      {"SNAP-1", "snapshot", "cached-lockfree", "historical",
       "a snapshot is reused without the lock, and its xmin published too late"},
      {"SNAP-2", "snapshot", "dense", "constructed", "xmin is published after ProcArrayLock is released"},
      {"SNAP-3", "snapshot", "dense", "constructed", "an XID is published after XidGenLock is released"},
      {"SNAP-4", "snapshot", "dense", "constructed", "a commit clears its XID without ProcArrayLock"},
      {"SNAP-5", "snapshot", "cached", "reconstructed",
       "a transaction ends without raising the completion count"},
      {"SNAP-6", "snapshot", "cached", "historical", "the completion count is raised under the shared lock"},
      {"SNAP-7", "snapshot", "dense", "constructed", "the dense arrays shift without XidGenLock"},
  };
  return list;
}

}  // namespace contend
