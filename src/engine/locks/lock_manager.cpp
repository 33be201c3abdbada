#include "engine/locks/lock_manager.hpp"

#include <tuple>

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

// The locks that a backend can need besides those on relations: its own XID, a subtransaction's XID, and
// either a tuple and the XID that it waits for, or a relation's extension lock.
constexpr std::uint32_t kOtherLocks = 4;

// PostgreSQL's LOCK table has room for many objects for each backend, and is far from full in ordinary use.
constexpr std::uint32_t kMaxSpareObjects = 16;

}  // namespace

LockManager::LockManager(Core& core, std::uint32_t relations, std::uint32_t locks_per_transaction)
    : core_(core),
      relations_(relations),
      max_locks_(locks_per_transaction + 1),
      index_size_(std::bit_ceil(max_locks_ * 3 / 2)),
      table_(core,
             relations +
                 (kOtherLocks + std::min(locks_per_transaction, kMaxSpareObjects)) * core.config.backends(),
             (locks_per_transaction + kOtherLocks) * core.config.backends()),
      fast_paths_(core),
      strong_mutex_(core.arena.make<StrongMutex>("FastPathStrongRelationLocks.mutex")),
      strong_(core.arena.zeroed_array<StrongCount>("FastPathStrongRelationLocks", kStrongCounters)),
      local_(core) {
  const std::size_t locks_size = round_up(max_locks_ * sizeof(LocalLock), 8);
  const std::size_t index_end = locks_size + index_size_ * sizeof(LocalLocks::IndexEntry);
  const std::size_t size = round_up(index_end + fast_paths_.groups(), 2 * kLineSize);
  std::byte* memory = core.arena.allocate_private(size * core.config.backends());
  for (ProcNo number = 0; number < core.config.backends(); ++number, memory += size) {
    local_[core.backend(number)] = {reinterpret_cast<LocalLock*>(memory),
                                    reinterpret_cast<LocalLocks::IndexEntry*>(memory + locks_size),
                                    0,
                                    1,
                                    reinterpret_cast<std::uint8_t*>(memory + index_end),
                                    false};
  }
}

LockManager::LocalLock* LockManager::add_local(Backend& me, const LockKey& key, LockMode mode) const {
  LocalLocks& local = local_[me];
  std::uint32_t place = key.hash & (index_size_ - 1);
  for (; local.index[place].transaction == local.transaction; place = (place + 1) & (index_size_ - 1)) {
    const LocalLock& held = local.locks[local.index[place].lock];
    if (held.key.key == key.key && held.mode == mode) return nullptr;
  }
  expect(local.count < max_locks_, "a transaction took more locks than its workload's locks_per_transaction");
  local.index[place] = {local.transaction, local.count};
  return &(local.locks[local.count++] = {key, mode, -1});
}

void LockManager::begin_transaction(Backend& me) {
  const HeldLock own(me, fast_paths_.lock(me.number), Mode::exclusive);
  fast_paths_.set_in_transaction(me.number, true);
}

void LockManager::add_to_strong_count(Backend& me, const LockKey& key, int change) {
  const SpinGuard guard(me, strong_mutex_.lock);
  strong_count(key).store(strong_count(key).load(Order::relaxed) + change, Order::release);
}

bool LockManager::try_fast_path(Backend& me, LocalLock& lock) {
  LocalLocks& local = local_[me];
  const RelationId relation = lock.key.key.object;
  std::uint8_t& used = local.slots_used[fast_paths_.group_of(relation)];
  if (used == FastPaths::kGroupSize) return false;
  // Acquire: a count of 0 may be a strong locker's release, and what it changed must be seen. Every
  // LWLock here also fences as it is released, but the interface does not promise that.
  const auto is_open = [&] { return strong_count(lock.key).load(Order::acquire) == 0; };
  const bool was_open = fault("FP-1") && is_open();
  // A strong locker raises the counter before it takes this lock, so either we see that or it sees our slot.
  const HeldLock own(me, fast_paths_.lock(me.number), Mode::exclusive);
  if (!was_open && !is_open()) return false;
  const FastPaths::Grant grant = fast_paths_.grant(me.number, relation, lock.mode);
  lock.slot = static_cast<std::int16_t>(grant.slot);
  if (grant.took_slot) ++used;
  local.used_fast_path = true;
  ++me.counts[Count::fast_path_locks];
  return true;
}

void LockManager::collect_from_fast_paths(Backend& me, const LockKey& key) {
  const Scope scope("FastPathTransferRelationLocks");
  for (ProcNo holder = 0; holder < core_.config.procs(); ++holder) {
    const HeldLock theirs(me, fast_paths_.lock(holder), Mode::exclusive);
    const std::uint8_t modes = fast_paths_.take(holder, key.key.object);
    if (modes == 0) continue;
    const HeldLock partition(me, table_.partition_lock(key), Mode::exclusive);
    for (const LockMode mode : {LockMode::access_share, LockMode::row_share, LockMode::row_exclusive}) {
      if ((modes & bit_of(mode)) != 0) table_.grant_locked(me, key, holder, mode);
    }
  }
}

void LockManager::lock_relation(Backend& me, RelationId relation, LockMode mode) {
  LocalLock* lock = add_local(me, lock_key(LockTag::Kind::relation, relation), mode);
  if (lock == nullptr) return;
  ++me.counts[Count::relation_locks];
  if (!is_weak(mode)) {
    add_to_strong_count(me, lock->key, +1);
    collect_from_fast_paths(me, lock->key);
  } else if (try_fast_path(me, *lock)) {
    return;
  }
  table_.acquire(me, lock->key, mode);
}

void LockManager::lock_own_xid(Backend& me) {
  const LockKey key = lock_key(LockTag::Kind::transaction, number_of(me.xid));
  if (add_local(me, key, LockMode::exclusive) != nullptr) table_.acquire(me, key, LockMode::exclusive);
}

void LockManager::wait_for_transaction(Backend& me, Xid xid) {
  const Scope scope("XactLockTableWait");
  const BriefLock ended(me, *this, lock_key(LockTag::Kind::transaction, number_of(xid)), LockMode::share);
}

// A lock that is no longer in its slot was moved by a strong locker, and must be released from the tables.
void LockManager::release_fast_path(Backend& me, LocalLocks& local) {
  const HeldLock own(me, fast_paths_.lock(me.number), Mode::exclusive);
  for (LocalLock& lock : std::span(local.locks, local.count)) {
    if (lock.slot < 0) continue;
    const RelationId relation = lock.key.key.object;
    local.slots_used[fast_paths_.group_of(relation)] = 0;
    if (!fast_paths_.release(me.number, lock.slot, relation, lock.mode)) lock.slot = -1;
  }
}

// Each partition is locked once.
void LockManager::release_shared(Backend& me, std::span<LocalLock> locks) {
  std::sort(locks.begin(), locks.end(), [&](const LocalLock& a, const LocalLock& b) {
    const auto rank = [&](const LocalLock& lock) {
      return std::tuple(table_.partition_of(lock.key), lock.key.hash, lock.mode);
    };
    return rank(a) < rank(b);
  });
  HeldLock partition(me, LWLock(), Mode::exclusive);
  for (const LocalLock& lock : locks) {
    partition.switch_to(table_.partition_lock(lock.key));
    table_.release_locked(me, lock.key, lock.mode);
    if (lock.key.key.kind == LockTag::Kind::relation && !is_weak(lock.mode))
      add_to_strong_count(me, lock.key, -1);
  }
}

void LockManager::end_transaction(Backend& me) {
  const Scope scope("LockReleaseAll");
  {
    const HeldLock own(me, fast_paths_.lock(me.number), Mode::exclusive);
    fast_paths_.set_in_transaction(me.number, false);
  }
  LocalLocks& local = local_[me];
  if (local.used_fast_path) release_fast_path(me, local);
  LocalLock* shared_end = std::remove_if(local.locks, local.locks + local.count,
                                         [](const LocalLock& lock) { return lock.slot >= 0; });
  if (shared_end != local.locks) release_shared(me, {local.locks, shared_end});
  local.count = 0;
  local.used_fast_path = false;
  if (++local.transaction == 0) {
    std::fill_n(local.index, index_size_, LocalLocks::IndexEntry{});
    local.transaction = 1;
  }
}

void LockManager::audit() const {
  table_.audit(core_);
  fast_paths_.audit(core_);
  for (RelationId relation = 1; relation <= relations_; ++relation) {
    audit_that(strong_count(lock_key(LockTag::Kind::relation, relation)).load(Order::relaxed) == 0,
               "a strong lock is still counted for relation {}", relation);
  }
}

}  // namespace contend::ON_MACHINE
