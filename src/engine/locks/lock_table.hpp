// The lock manager's shared tables: LOCK has an entry for each locked object, and PROCLOCK one for each
// backend that holds or awaits it. Both entries of a request lie in the same partition.
#pragma once

#include "engine/freelist/hash_table.hpp"
#include "engine/lwlock/lwlock.hpp"

namespace contend::ON_MACHINE {

enum class LockMode : std::uint8_t {
  access_share,
  row_share,
  row_exclusive,
  share,
  exclusive,
  access_exclusive
};
inline constexpr std::size_t kLockModes = 6;

constexpr std::uint8_t bit_of(LockMode mode) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(mode));
}

// The weak modes do not conflict with each other, and are all that queries take on relations.
constexpr bool is_weak(LockMode mode) { return mode <= LockMode::row_exclusive; }

struct LockTag {
  enum class Kind : std::uint32_t { relation, extension, tuple, transaction };

  Kind kind{};
  std::uint32_t database = 0;
  std::uint32_t object = 0;  // a relation or an XID
  std::uint32_t item = 0;

  bool operator==(const LockTag&) const = default;
};
static_assert(sizeof(LockTag) == 16);

using LockKey = Hashed<LockTag>;

inline LockKey lock_key(LockTag::Kind kind, std::uint32_t object, std::uint32_t item = 0) {
  const std::uint64_t packed = std::uint64_t{object} << 32 | item;
  return {{kind, 0, object, item},
          static_cast<std::uint32_t>(mix(packed + (static_cast<std::uint64_t>(kind) << 62)))};
}

class LockTable {
 public:
  LockTable(Core& core, std::uint32_t objects, std::uint32_t holdings);

  std::uint32_t partition_of(const LockKey& key) const { return locks_.partition_of(key.hash); }
  LWLock partition_lock(const LockKey& key) const { return partitions_[partition_of(key)]; }

  // Sleeps until the lock is granted. There is no deadlock detection: workloads take their locks in order.
  void acquire(Backend& me, const LockKey& key, LockMode mode);
  void release(Backend& me, const LockKey& key, LockMode mode);

  // Returns false, without the lock, if anybody else holds or awaits it. The caller must not hold it.
  bool try_acquire_exclusive(Backend& me, const LockKey& key);

  // How many backends hold or await the lock.
  std::uint32_t count_requests(Backend& me, const LockKey& key) const;

  // The caller of these two holds the partition's lock. `grant_locked` records a lock for `holder` without
  // checking for conflicts.
  void release_locked(Backend& me, const LockKey& key, LockMode mode);
  void grant_locked(Backend& me, const LockKey& key, ProcNo holder, LockMode mode);

  void audit(const Core& core) const;

 private:
  struct Grants {
    std::array<std::uint16_t, kLockModes> count{};
  };

  struct Lock {
    Plain<Grants> granted{"granted"};
    Plain<std::uint32_t> backends{"nRequested"};
    Plain<ProcNo> first_waiter{"waitProcs.head"};
    Plain<ProcNo> last_waiter{"waitProcs.tail"};
    Plain<std::uint8_t> awaited_modes{"waitMask"};
  };

  struct HoldingTag {
    const Lock* lock;
    std::int64_t proc;
    bool operator==(const HoldingTag&) const = default;
  };

  struct Holding {
    Plain<std::uint8_t> modes{"holdMask"};
  };

  struct Request {
    Lock& lock;
    Holding& holding;
  };

  Hashed<HoldingTag> holding_key(const LockKey& key, const Lock& lock, ProcNo proc) const;
  Request enter(Backend& me, const LockKey& key, ProcNo proc);
  static bool conflicts(const Lock& lock, LockMode mode, std::uint8_t own_modes);
  static void count_grant(Lock& lock, LockMode mode, int change);
  static void join_queue(Backend& me, Lock& lock);
  static void grant_to_waiters(Backend& me, Lock& lock);

  LWLockArray partitions_;
  HashTable<LockTag, Lock> locks_;
  HashTable<HoldingTag, Holding> holdings_;
};

}  // namespace contend::ON_MACHINE
