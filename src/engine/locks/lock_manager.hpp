// Locks that last until the transaction ends, and the fast path that keeps most out of the shared tables.
//
// A backend notes weak relation locks in slots of its own (fast_path.hpp). Whoever wants a strong lock first
// raises a counter, which closes the fast path for that relation, and then visits every connection to move
// its fast-path locks on the relation into the shared tables.
#pragma once

#include "engine/locks/fast_path.hpp"

namespace contend::ON_MACHINE {

class LockManager {
 public:
  LockManager(Core& core, std::uint32_t relations, std::uint32_t locks_per_transaction);

  // Takes the lock on the virtual transaction id, which always uses the fast path.
  void begin_transaction(Backend& me);

  void lock_relation(Backend& me, RelationId relation, LockMode mode);
  void lock_own_xid(Backend& me);
  void wait_for_transaction(Backend& me, Xid xid);

  // Releases every lock of the transaction.
  void end_transaction(Backend& me);

  LockTable& table() { return table_; }
  void audit() const;

 private:
  static constexpr std::size_t kStrongCounters = 1024;

  // It serializes the changes to all counters. Weak lockers read them without it.
  struct StrongMutex {
    SpinLock<"FastPathStrongRelationLocks"> lock;
  };

  struct StrongCount {
    Atomic<std::uint32_t> holders{"count"};
  };

  struct LocalLock {
    LockKey key;
    LockMode mode;
    std::int16_t slot;  // -1: in the shared tables
  };

  // What a backend holds, with an open-addressed index that absorbs repeated requests.
  struct LocalLocks {
    struct IndexEntry {
      std::uint32_t transaction;  // the entry is empty unless this is the current one
      std::uint32_t lock;
    };

    LocalLock* locks;
    IndexEntry* index;
    std::uint32_t count;
    std::uint32_t transaction;
    std::uint8_t* slots_used;  // in each group, counting those that a strong locker has since emptied
    bool used_fast_path;
  };

  // Returns null if the lock is held already.
  LocalLock* add_local(Backend& me, const LockKey& key, LockMode mode) const;
  Atomic<std::uint32_t>& strong_count(const LockKey& key) const {
    return strong_[key.hash % kStrongCounters].holders;
  }
  void add_to_strong_count(Backend& me, const LockKey& key, int change);
  bool try_fast_path(Backend& me, LocalLock& lock);
  void collect_from_fast_paths(Backend& me, const LockKey& key);
  void release_fast_path(Backend& me, LocalLocks& local);
  void release_shared(Backend& me, std::span<LocalLock> locks);

  Core& core_;
  std::uint32_t relations_;
  std::uint32_t max_locks_;
  std::uint32_t index_size_;
  LockTable table_;
  FastPaths fast_paths_;
  StrongMutex& strong_mutex_;
  Strided<StrongCount> strong_;
  PerBackend<LocalLocks> local_;
};

// A lock that is held for a moment, and so is not remembered with the transaction's.
class BriefLock {
 public:
  BriefLock(Backend& me, LockManager& manager, const LockKey& key, LockMode mode)
      : me_(me), table_(manager.table()), key_(key), mode_(mode) {
    table_.acquire(me, key, mode);
  }
  BriefLock(const BriefLock&) = delete;
  BriefLock& operator=(const BriefLock&) = delete;
  ~BriefLock() { table_.release(me_, key_, mode_); }

 private:
  Backend& me_;
  LockTable& table_;
  LockKey key_;
  LockMode mode_;
};

}  // namespace contend::ON_MACHINE
