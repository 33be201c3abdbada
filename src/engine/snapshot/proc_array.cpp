#include "engine/snapshot/proc_array.hpp"

#include "engine/sleepers.hpp"
#include "engine/slru/status_log.hpp"
#include "support/errors.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint32_t kMaxXidAge = 1 << 30;

// The long transaction has the first XID, and its subtransactions the next. The past transactions follow.
Xid first_xid_of_run(const EngineConfig& config) {
  if (config.long_transaction == 0) return config.first_xid;
  Xid last = config.first_xid;
  for (std::uint32_t i = 0; i < config.long_transaction_savepoints; ++i) last = successor(last);
  return successor(Xid{number_of(last) + config.long_transaction});
}

// Pruning looks up transactions from before the run, so a server that writes has a full cache of pg_xact.
Xid oldest_in_status_cache(const EngineConfig& config, const Needs& needs) {
  constexpr std::uint32_t kEarlierXids = 1 << 26;  // twice what the largest default cache holds
  return Xid{number_of(config.first_xid) - (needs.writes ? kEarlierXids : 0)};
}

std::uint32_t published_subxids(const EngineConfig& config, const Needs& needs) {
  if (config.long_transaction == 0 && config.long_transaction_savepoints > 0) {
    throw InputError(
        "long_transaction_savepoints needs a long transaction; add --set long_transaction=N, its age in "
        "XIDs");
  }
  return std::min(config.slru.cached_subxids,
                  std::max(needs.savepoints_per_transaction, config.long_transaction_savepoints));
}

}  // namespace

ProcArray::ProcArray(Core& core, const Needs& needs)
    : state_(core, published_subxids(core.config, needs)),
      xid_lock_(make_lwlock(core, "XidGen")),
      group_(core.arena.make<Group>("ProcGlobal")),
      spins_(core.arena.make<SharedSpins>("ProcGlobal")),
      max_subxids_(needs.savepoints_per_transaction),
      first_of_run_(first_xid_of_run(core.config)),
      local_(core),
      parents_(std::make_unique<ParentLog>(core, XidRange{core.config.first_xid, first_of_run_})),
      status_(std::make_unique<StatusLog>(
          core, *parents_, XidRange{oldest_in_status_cache(core.config, needs), first_of_run_})),
      variant_(core.make_variant<SnapshotVariant>(state_)) {
  state_.variables.next_xid.set(first_of_run_);
  state_.completed.latest.set(Xid{number_of(first_of_run_) - 1});
  allocate_local_arrays(needs);
  if (core.config.long_transaction > 0) begin_long_transaction();
}

ProcArray::~ProcArray() = default;

void ProcArray::allocate_local_arrays(const Needs& needs) {
  Core& core = state_.core;
  const std::size_t backends = core.config.backends();
  const std::size_t published = std::size_t{core.config.slru.cached_subxids} +
                                backends * std::min(max_subxids_, core.config.slru.cached_subxids);
  const auto allocate = [&](Xid* Local::*array, std::size_t count) {
    const std::size_t stride = round_up(count * sizeof(Xid), 2 * kLineSize);
    const Strided<Xid> rows(core.arena.allocate_private(backends * stride), backends, stride);
    for (ProcNo number = 0; number < core.config.backends(); ++number)
      local_[core.backend(number)].*array = &rows[number];
  };
  if (needs.writes) allocate(&Local::scan_xids, backends);
  if (needs.writes && !machine::kNeedsRealBlocks) allocate_recent_xids();
  if (!state_.has_subtransactions()) return;
  allocate(&Local::subxids, max_subxids_);
  allocate(&Local::snapshot_subxids, published);
  if (needs.writes) allocate(&Local::scan_subxids, published);
}

void ProcArray::allocate_recent_xids() {
  constexpr std::size_t kXidsInOnePage = 1024;  // A shorter list takes no more memory than a set would.
  Core& core = state_.core;
  const std::size_t backends = core.config.backends();
  if (backends <= kXidsInOnePage) return;
  const std::size_t stride = 2 * backends * sizeof(std::uint32_t);
  const Strided<std::uint32_t> rows(core.arena.allocate_private(backends * stride), backends, stride);
  for (ProcNo number = 0; number < core.config.backends(); ++number) {
    local_[core.backend(number)].snapshot_bits = {&rows[number], backends};
    local_[core.backend(number)].scan_bits = {&rows[number] + backends, backends};
  }
}

// It uses the proc of the backend that builds the engine. It has changed no row of the workload's tables, so
// nobody looks up its XIDs in the logs, and it is idle, so it has no xmin.
void ProcArray::begin_long_transaction() {
  Backend& holder = state_.core.startup();
  connect(holder, holder.number);
  Xid xid = state_.core.config.first_xid;
  variant_->publish_xid(holder, xid);
  for (std::uint32_t i = 0; i < state_.core.config.long_transaction_savepoints; ++i)
    publish_subxid(holder, i, xid = successor(xid));
}

void ProcArray::end_long_transaction() {
  Backend& holder = state_.core.startup();
  variant_->clear_transaction(holder.number);
  disconnect(holder, holder.number);
}

Xid ProcArray::xid_before_run(std::uint64_t age) const {
  const auto within_epoch = static_cast<std::uint32_t>(std::min<std::uint64_t>(age, kMaxXidAge));
  return std::max(Xid::frozen, Xid{number_of(first_of_run_) - 1 - within_epoch});
}

Xid ProcArray::past_xid(std::uint64_t age) const {
  return age < state_.core.config.long_transaction ? xid_before_run(age) : Xid::frozen;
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

// Under XidGenLock.
Xid ProcArray::draw_xid(Backend& me) {
  const Xid xid = state_.variables.next_xid.get();
  status_->extend(me, xid);
  parents_->extend(me, xid);
  state_.variables.next_xid.set(successor(xid));
  return xid;
}

void ProcArray::assign_xid(Backend& me) {
  const Scope scope("GetNewTransactionId");
  HeldLock xids(me, xid_lock_, Mode::exclusive);
  me.xid = draw_xid(me);
  if (fault("SNAP-3")) xids.release();
  // Still under the lock: once a later XID can commit, snapshots treat an unpublished one as ended.
  variant_->publish_xid(me, me.xid);
}

void ProcArray::take_snapshot(Backend& me, Snapshot& snapshot) {
  const Scope scope("GetSnapshotData");
  ++me.counts[Count::snapshots];
  snapshot.keep_recent_xids_in(local_[me].snapshot_bits);
  if (state_.has_subtransactions()) return fill(me, snapshot, local_[me].snapshot_subxids);
  variant_->take(me, snapshot);
}

void ProcArray::clear(ProcNo proc, Xid latest) {
  variant_->clear_transaction(proc);
  if (precedes(state_.completed.latest.get(), latest)) state_.completed.latest.set(latest);
}

void ProcArray::commit(Backend& me) {
  if (me.xid == Xid::none) {
    variant_->clear_xmin(me);
    return;
  }
  const std::span<const Xid> children = subxids(me);
  status_->commit(me, me.xid, children);
  const Scope scope("ProcArrayEndTransaction");
  const Xid latest = children.empty() ? me.xid : children.back();
  if (fault("SNAP-4")) {
    clear(me.number, latest);
  } else if (!me.core.config.group_clear) {
    const HeldLock procs(me, state_.lock, fault("SNAP-6") ? Mode::shared : Mode::exclusive);
    clear(me.number, latest);
  } else if (state_.lock.try_acquire(me, Mode::exclusive)) {
    clear(me.number, latest);
    state_.lock.release(me, Mode::exclusive);
  } else {
    clear_in_group(me, latest);
  }
  me.xid = Xid::none;
  local_[me].subxid_count = 0;
}

// The first to find the lock taken waits for it on behalf of all who arrive meanwhile.
void ProcArray::clear_in_group(Backend& me, Xid latest) {
  me.proc.xid_to_clear.set(latest);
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

bool ProcArray::has_committed(Backend& me, Xid xid) { return status_->has_committed(me, xid); }

bool ProcArray::is_visible(Backend& me, const Snapshot& snapshot, Xid creator) {
  if (is_own(me, creator)) return true;
  if (is_running(me, snapshot, creator)) return false;
  expect(has_committed(me, creator), "a snapshot takes a transaction for ended that has not committed");
  return true;
}

// The status log must not be asked instead. Whoever builds on a transaction that is still in the proc array
// can commit before it leaves, and a snapshot would then see the second without the first.
bool ProcArray::is_in_progress(Backend& me, const Snapshot& snapshot, Xid xid) {
  if (precedes(xid, snapshot.xmin())) return false;
  const Scope scope("TransactionIdIsInProgress");
  if (fault("SUB-2") && has_committed(me, xid)) return false;
  Snapshot now(local_[me].scan_xids);
  now.keep_recent_xids_in(local_[me].scan_bits);
  fill(me, now, local_[me].scan_subxids);
  return is_running(me, now, xid);
}

std::size_t ProcArray::audit() {
  if (state_.core.config.long_transaction > 0) end_long_transaction();
  state_.lock.audit(state_.core);
  xid_lock_.audit(state_.core);
  status_->audit(state_.core);
  parents_->audit(state_.core);
  expect(group_.first.load(Order::relaxed) == kNoProc, "a backend is left waiting to have its XID cleared");
  expect(state_.xmax() == state_.variables.next_xid.get(),
         "the latest completed XID is not the last one handed out");
  return variant_->audit();
}

}  // namespace contend::ON_MACHINE
