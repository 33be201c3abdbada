#include "engine/snapshot/proc_array.hpp"

#include "engine/sleepers.hpp"

namespace contend::ON_MACHINE {

StatusLog::StatusLog(Core& core)
    : lock_(make_lwlock(core, "XactSLRU")),
      words_(core.arena.zeroed_array<Word>("pg_xact", core.config.status_log_xids / 64)) {}

void StatusLog::make_room(Xid xid) {
  if (number_of(xid) % 64 == 0 || xid == Xid::first) word_of(xid).store(0, Order::relaxed);
}

void StatusLog::mark_committed(Backend& me, Xid xid) {
  const HeldLock held(me, lock_, Mode::exclusive);
  word_of(xid).store(word_of(xid).load(Order::relaxed) | bit_of(xid), Order::relaxed);
}

// Read without the lock, as PostgreSQL's hint bits let it be.
bool StatusLog::has_committed(Xid xid, Xid recent) const {
  const auto age = static_cast<std::int32_t>(number_of(recent) - number_of(xid));
  if (xid == Xid::frozen || age > static_cast<std::int32_t>(words_.size() * 32)) return true;
  return (word_of(xid).load(Order::relaxed) & bit_of(xid)) != 0;
}

ProcArray::ProcArray(Core& core)
    : state_(core),
      xid_lock_(make_lwlock(core, "XidGen")),
      next_(core.arena.make<NextXid>("ShmemVariableCache")),
      group_(core.arena.make<Group>("ProcGlobal")),
      spins_(core.arena.make<SharedSpins>("ProcGlobal")),
      status_(core),
      variant_(core.make_variant<SnapshotVariant>(state_)) {
  next_.xid.set(core.config.first_xid);
  state_.completed.latest.set(Xid{number_of(core.config.first_xid) - 1});
}

void ProcArray::connect(Backend& me, ProcNo proc) {
  const Scope scope("ProcArrayAdd");
  {
    const SpinGuard guard(me, spins_.lock);
    me.spins_per_delay = spins_.spins_per_delay.get();
  }
  const HeldLock procs(me, state_.lock, Mode::exclusive);
  const HeldLock xids(me, fault("SNAP-7") ? LWLock() : xid_lock_, Mode::exclusive);
  variant_->connect(proc);
}

void ProcArray::disconnect(Backend& me, ProcNo proc) {
  const Scope scope("ProcArrayRemove");
  {
    const HeldLock procs(me, state_.lock, Mode::exclusive);
    const HeldLock xids(me, fault("SNAP-7") ? LWLock() : xid_lock_, Mode::exclusive);
    variant_->disconnect(proc);
  }
  // What this backend has learnt about spinning is passed on to those that start later.
  const SpinGuard guard(me, spins_.lock);
  spins_.spins_per_delay.set((15 * spins_.spins_per_delay.get() + me.spins_per_delay) / 16);
}

void ProcArray::assign_xid(Backend& me) {
  const Scope scope("GetNewTransactionId");
  HeldLock xids(me, xid_lock_, Mode::exclusive);
  me.xid = next_.xid.get();
  status_.make_room(me.xid);
  next_.xid.set(successor(me.xid));
  if (fault("SNAP-3")) xids.release();
  // Still under the lock: once a later XID can commit, snapshots take an absent one for ended.
  variant_->publish_xid(me, me.xid);
}

void ProcArray::take_snapshot(Backend& me, Snapshot& snapshot) {
  const Scope scope("GetSnapshotData");
  ++me.counts[Count::snapshots];
  variant_->take(me, snapshot);
}

void ProcArray::clear(ProcNo proc, Xid xid) {
  variant_->clear_transaction(proc);
  if (precedes(state_.completed.latest.get(), xid)) state_.completed.latest.set(xid);
}

void ProcArray::commit(Backend& me) {
  if (me.xid == Xid::none) {
    variant_->clear_xmin(me);
    return;
  }
  const Scope scope("ProcArrayEndTransaction");
  status_.mark_committed(me, me.xid);
  if (fault("SNAP-4")) {
    clear(me.number, me.xid);
  } else if (!me.core.config.group_clear) {
    const HeldLock procs(me, state_.lock, fault("SNAP-6") ? Mode::shared : Mode::exclusive);
    clear(me.number, me.xid);
  } else if (state_.lock.try_acquire(me, Mode::exclusive)) {
    clear(me.number, me.xid);
    state_.lock.release(me, Mode::exclusive);
  } else {
    clear_in_group(me);
  }
  me.xid = Xid::none;
}

// The first to find the lock taken waits for it on behalf of all who arrive meanwhile.
void ProcArray::clear_in_group(Backend& me) {
  me.proc.xid_to_clear.set(me.xid);
  ProcNo ahead = group_.first.load(Order::relaxed);
  do {
    prepare_to_sleep(me, ahead);
  } while (!group_.first.compare_exchange(ahead, me.number));
  if (ahead != kNoProc) {
    sleep_until_woken(me, Wait::asleep, {"ProcArrayGroupUpdate", &group_});
    return;
  }

  HeldLock procs(me, state_.lock, Mode::exclusive);
  const ProcNo members = group_.first.exchange(kNoProc);  // only now, so that the group is as large as can be
  for (ProcNo member = members; member != kNoProc;
       member = me.core.proc(member).next_sleeper.load(Order::relaxed)) {
    clear(member, me.core.proc(member).xid_to_clear.get());
  }
  procs.release();
  wake_sleepers(me, members);
}

bool ProcArray::is_visible(const Backend& me, const Snapshot& snapshot, Xid creator) const {
  if (creator == me.xid) return true;
  if (snapshot.is_running(creator)) return false;
  expect(status_.has_committed(creator, snapshot.xmax()),
         "a snapshot takes a transaction for ended that has not committed");
  return true;
}

std::size_t ProcArray::audit() const {
  state_.lock.audit(state_.core);
  xid_lock_.audit(state_.core);
  status_.audit(state_.core);
  expect(group_.first.load(Order::relaxed) == kNoProc, "a backend is left waiting to have its XID cleared");
  expect(state_.xmax() == next_.xid.get(), "the latest completed XID is not the last one handed out");
  return variant_->audit();
}

}  // namespace contend::ON_MACHINE
