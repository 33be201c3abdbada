#include "engine/locks/lock_table.hpp"

#include "engine/audit.hpp"
#include "engine/sleepers.hpp"

namespace contend::ON_MACHINE {
namespace {

// A bit for each mode that a mode conflicts with, access_share in the lowest.
std::uint8_t conflicts_of(LockMode mode) {
  constexpr auto kConflicts =
      std::to_array<std::uint8_t>({0b100000, 0b110000, 0b111000, 0b110100, 0b111110, 0b111111});
  static_assert(kConflicts.size() == kLockModes);
  return kConflicts[static_cast<std::size_t>(mode)];
}

const char* wait_name(LockTag::Kind kind) {
  switch (kind) {
    case LockTag::Kind::relation:
      return "Lock/relation";
    case LockTag::Kind::extension:
      return "Lock/extend";
    case LockTag::Kind::tuple:
      return "Lock/tuple";
    case LockTag::Kind::transaction:
      break;
  }
  return "Lock/transactionid";
}

TableShape lock_table_shape(const Core& core, const char* name, const char* buckets_name,
                            const char* freelists_name, std::uint32_t capacity) {
  const Duration step = core.config.costs.lock_table_step;
  return {name, buckets_name, freelists_name, capacity, capacity / 2, core.config.lock_partitions, 0ns, step};
}

}  // namespace

LockTable::LockTable(Core& core, std::uint32_t objects, std::uint32_t holdings)
    : partitions_(core, "LockManager", core.config.lock_partitions),
      locks_(core, lock_table_shape(core, "LOCK hash", "LOCK hash.buckets", "LOCK hash.freeList", objects)),
      holdings_(core, lock_table_shape(core, "PROCLOCK hash", "PROCLOCK hash.buckets",
                                       "PROCLOCK hash.freeList", holdings)) {}

// The backend is mixed in above the bits that choose the partition.
Hashed<LockTable::HoldingTag> LockTable::holding_key(const LockKey& key, const Lock& lock,
                                                     ProcNo proc) const {
  const auto spread =
      static_cast<std::uint32_t>(mix(static_cast<std::uint64_t>(proc) + 1) * partitions_.size());
  return {{&lock, proc}, key.hash ^ spread};
}

LockTable::Request LockTable::enter(Backend& me, const LockKey& key, ProcNo proc) {
  const auto lock = locks_.insert(me, key);
  if (lock.is_new) {
    lock.value.granted.set({});
    lock.value.backends.set(0);
    lock.value.first_waiter.set(kNoProc);
    lock.value.awaited_modes.set(0);
  }
  const auto holding = holdings_.insert(me, holding_key(key, lock.value, proc));
  if (holding.is_new) {
    holding.value.modes.set(0);
    lock.value.backends.add(1);
  }
  return {lock.value, holding.value};
}

bool LockTable::conflicts(const Lock& lock, LockMode mode, std::uint8_t own_modes) {
  const Grants granted = lock.granted.get();
  for (std::size_t other = 0; other < kLockModes; ++other) {
    const int own = own_modes >> other & 1;
    if ((conflicts_of(mode) >> other & 1) != 0 && granted.count[other] > own) return true;
  }
  return false;
}

void LockTable::count_grant(Lock& lock, LockMode mode, int change) {
  Grants granted = lock.granted.get();
  granted.count[static_cast<std::size_t>(mode)] += change;
  lock.granted.set(granted);
}

void LockTable::grant_locked(Backend& me, const LockKey& key, ProcNo holder, LockMode mode) {
  const Request request = enter(me, key, holder);
  request.holding.modes.set(request.holding.modes.get() | bit_of(mode));
  count_grant(request.lock, mode, +1);
}

void LockTable::join_queue(Backend& me, Lock& lock) {
  prepare_to_sleep(me, kNoProc);
  if (lock.first_waiter.get() == kNoProc) {
    lock.first_waiter.set(me.number);
  } else {
    me.core.proc(lock.last_waiter.get()).next_sleeper.store(me.number, Order::relaxed);
  }
  lock.last_waiter.set(me.number);
}

void LockTable::acquire(Backend& me, const LockKey& key, LockMode mode) {
  const Scope scope("LockAcquire");
  HeldLock partition(me, partition_lock(key), Mode::exclusive);
  const Request request = enter(me, key, me.number);
  const std::uint8_t own_modes = request.holding.modes.get();
  request.holding.modes.set(own_modes | bit_of(mode));

  // A new request queues behind conflicting waiters. A backend that already holds the lock does not, because
  // they may be waiting for it.
  const bool behind_waiters = own_modes == 0 && (request.lock.awaited_modes.get() & conflicts_of(mode)) != 0;
  if (!behind_waiters && !conflicts(request.lock, mode, own_modes)) {
    count_grant(request.lock, mode, +1);
    return;
  }
  me.proc.awaited_lock_mode.set(static_cast<std::uint8_t>(mode));
  me.proc.held_lock_modes.set(own_modes);
  request.lock.awaited_modes.set(request.lock.awaited_modes.get() | bit_of(mode));
  join_queue(me, request.lock);
  partition.release();
  sleep_until_woken(me, Wait::asleep, {wait_name(key.key.kind), &request.lock});
}

bool LockTable::try_acquire_exclusive(Backend& me, const LockKey& key) {
  const Scope scope("LockAcquire");
  const HeldLock partition(me, partition_lock(key), Mode::exclusive);
  if (locks_.find(key) != nullptr) return false;
  grant_locked(me, key, me.number, LockMode::exclusive);
  return true;
}

std::uint32_t LockTable::count_requests(Backend& me, const LockKey& key) const {
  const Scope scope("LockWaiterCount");
  const HeldLock partition(me, partition_lock(key), Mode::exclusive);
  const Lock* lock = locks_.find(key);
  return lock == nullptr ? 0 : lock->backends.get();
}

// Unlike an LWLock, this one is handed over: whoever is woken has it. `awaited_modes` may keep the mode of a
// waiter that is gone for as long as others wait, which only sends a newcomer to the queue behind them.
void LockTable::grant_to_waiters(Backend& me, Lock& lock) {
  for (ProcNo waiter = 0; (waiter = lock.first_waiter.get()) != kNoProc;) {
    Proc& proc = me.core.proc(waiter);
    const auto mode = static_cast<LockMode>(proc.awaited_lock_mode.get());
    if (conflicts(lock, mode, proc.held_lock_modes.get())) return;
    count_grant(lock, mode, +1);
    lock.first_waiter.set(proc.next_sleeper.load(Order::relaxed));
    proc.next_sleeper.store(kNoProc, Order::relaxed);
    wake_sleepers(me, waiter);
  }
  lock.awaited_modes.set(0);
}

void LockTable::release_locked(Backend& me, const LockKey& key, LockMode mode) {
  Lock* lock = locks_.find(key);
  expect(lock != nullptr, "a lock that was held is missing from the LOCK table");
  const auto own_key = holding_key(key, *lock, me.number);
  Holding* holding = holdings_.find(own_key);
  expect(holding != nullptr, "a lock that was held is missing from the PROCLOCK table");
  count_grant(*lock, mode, -1);
  const auto modes = static_cast<std::uint8_t>(holding->modes.get() & ~bit_of(mode));
  holding->modes.set(modes);
  if (modes == 0) {
    holdings_.erase(me, own_key);
    if (lock->backends.add(-1) == 0) return locks_.erase(me, key);
  }
  grant_to_waiters(me, *lock);
}

void LockTable::release(Backend& me, const LockKey& key, LockMode mode) {
  const Scope scope("LockRelease");
  const HeldLock partition(me, partition_lock(key), Mode::exclusive);
  release_locked(me, key, mode);
}

void LockTable::audit(const Core& core) const {
  partitions_.audit(core);
  const std::size_t locks = locks_.audit().size();
  const std::size_t holdings = holdings_.audit().size();
  audit_that(locks + holdings == 0, "{} LOCK and {} PROCLOCK entries are left", locks, holdings);
}

}  // namespace contend::ON_MACHINE
