#include "engine/locks/lock_manager.hpp"

#include <tuple>

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

// Besides relations: its own XID, and a tuple with the XID that it waits for, or an extension.
constexpr std::uint32_t kOtherLocks = 3;

}  // namespace

LockManager::LockManager(Core& core, std::uint32_t relations, std::uint32_t locks_per_transaction)
    : core_(core),
      max_locks_(locks_per_transaction + 1),
      index_size_(std::bit_ceil(max_locks_ * 3 / 2)),
      table_(core, relations + kOtherLocks * core.config.backends(),
             (locks_per_transaction + kOtherLocks) * core.config.backends()),
      fast_paths_(core, "LockFastPath", core.config.backends()),
      strong_(core.arena.zeroed_array<StrongCount>("FastPathStrongRelationLocks", kStrongCounters)),
      local_(core) {
  const std::size_t locks_size = round_up(max_locks_ * sizeof(LocalLock), 8);
  const std::size_t size = round_up(locks_size + index_size_ * sizeof(LocalLocks::IndexEntry), 2 * kLineSize);
  std::byte* memory = core.arena.allocate_private(size * core.config.backends());
  for (ProcNo number = 0; number < core.config.backends(); ++number, memory += size) {
    local_[core.backend(number)] = {reinterpret_cast<LocalLock*>(memory),
                                    reinterpret_cast<LocalLocks::IndexEntry*>(memory + locks_size), 0, 1, 0};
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
  fast_paths_[me.number].in_transaction.set(true);
}

bool LockManager::try_fast_path(Backend& me, LocalLock& lock) {
  std::int8_t& used = local_[me].slots_used;
  if (used == kSlots) return false;
  // A strong locker raises the counter before it takes this lock, so either we see that or it sees our slot.
  const HeldLock own(me, fast_paths_.lock(me.number), Mode::exclusive);
  // Acquire: a count of 0 may be a strong locker's release, and what it changed must be seen. Today's LWLocks
  // all fence as they are released, but their interface does not promise it.
  if (strong_count(lock.key).load(Order::acquire) != 0) return false;
  lock.slot = used++;
  fast_paths_[me.number].slots[lock.slot].slot.set({lock.key.key.object, lock.mode});
  ++me.counts[Count::fast_path_locks];
  return true;
}

void LockManager::collect_from_fast_paths(Backend& me, const LockKey& key) {
  for (ProcNo holder = 0; holder < core_.config.backends(); ++holder) {
    const HeldLock theirs(me, fast_paths_.lock(holder), Mode::exclusive);
    for (FastPath::SharedSlot& shared : fast_paths_[holder].slots) {
      const Slot slot = shared.slot.get();
      if (slot.relation != key.key.object) continue;
      const HeldLock partition(me, table_.partition_lock(key), Mode::exclusive);
      table_.grant_locked(me, key, holder, slot.mode);
      shared.slot.set({});
    }
  }
}

void LockManager::lock_relation(Backend& me, RelationId relation, LockMode mode) {
  LocalLock* lock = add_local(me, lock_key(LockTag::Kind::relation, relation), mode);
  if (lock == nullptr) return;
  ++me.counts[Count::relation_locks];
  if (!is_weak(mode)) {
    strong_count(lock->key).fetch_add(1);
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

// A lock whose slot is empty was moved by a strong locker, and must be released from the tables.
void LockManager::release_fast_path(Backend& me, LocalLocks& local) {
  const HeldLock own(me, fast_paths_.lock(me.number), Mode::exclusive);
  for (LocalLock& lock : std::span(local.locks, local.count)) {
    if (lock.slot < 0) continue;
    Plain<Slot>& slot = fast_paths_[me.number].slots[lock.slot].slot;
    if (slot.get().relation == 0) lock.slot = -1;
    slot.set({});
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
      strong_count(lock.key).fetch_sub(1);
  }
}

void LockManager::end_transaction(Backend& me) {
  const Scope scope("LockReleaseAll");
  {
    const HeldLock own(me, fast_paths_.lock(me.number), Mode::exclusive);
    fast_paths_[me.number].in_transaction.set(false);
  }
  LocalLocks& local = local_[me];
  if (local.slots_used > 0) release_fast_path(me, local);
  LocalLock* shared_end = std::remove_if(local.locks, local.locks + local.count,
                                         [](const LocalLock& lock) { return lock.slot >= 0; });
  if (shared_end != local.locks) release_shared(me, {local.locks, shared_end});
  local.count = 0;
  local.slots_used = 0;
  if (++local.transaction == 0) {
    std::fill_n(local.index, index_size_, LocalLocks::IndexEntry{});
    local.transaction = 1;
  }
}

void LockManager::audit() const {
  table_.audit(core_);
  fast_paths_.audit(core_);
  for (std::size_t i = 0; i < fast_paths_.size(); ++i) {
    const auto& slots = fast_paths_[i].slots;
    const bool slots_free = std::all_of(slots.begin(), slots.end(),
                                        [](const auto& shared) { return shared.slot.get().relation == 0; });
    audit_that(slots_free && !fast_paths_[i].in_transaction.get(), "backend {} is left with a fast-path lock",
               i);
  }
}

}  // namespace contend::ON_MACHINE
