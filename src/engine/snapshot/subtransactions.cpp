// Subtransactions: how a backend publishes them, and how snapshots learn of them.
//
// A backend publishes its first 64 in an array, which snapshots copy. With one more it has overflowed. Every
// snapshot that meets such a backend must then ask pg_subtrans for the parent of each XID that it tests.
#include "engine/slru/parent_log.hpp"
#include "engine/snapshot/proc_array.hpp"

namespace contend::ON_MACHINE {
namespace {

Strided<ProcArrayState::Subxid> allocate_subxids(Core& core, std::uint32_t per_backend) {
  if (per_backend == 0) return {};
  return core.arena.array<ProcArrayState::Subxid>("PGPROC.subxids", core.config.backends(),
                                                  round_up(per_backend * sizeof(Xid), kLineSize));
}

}  // namespace

ProcArrayState::ProcArrayState(Core& engine_core, std::uint32_t subxids_per_backend)
    : core(engine_core),
      lock(make_lwlock(core, "ProcArray")),
      variables(core.arena.make<Variables>("ShmemVariableCache")),
      completed(variables.completed),
      subxids(allocate_subxids(core, subxids_per_backend)) {}

void ProcArrayState::copy_subxids(Snapshot& snapshot, ProcNo proc, SubxidStatus status) const {
  const bool overflowed = status == SubxidStatus::overflowed;
  if (overflowed && !fault("SUB-1")) return snapshot.mark_overflowed();
  // Without the fence an entry could still be that of the backend's last transaction.
  machine::fence(Order::acquire);
  const std::span published(&subxids[proc],
                            overflowed ? core.config.slru.cached_subxids : std::size_t(status));
  machine::scan(published.data(), published.size());
  for (const Subxid& child : published) snapshot.add_subxid(child.xid.scanned());
}

// Under XidGenLock, for the same reason as a top-level XID.
void ProcArray::publish_subxid(Backend& me, std::size_t index, Xid xid) {
  if (index >= me.core.config.slru.cached_subxids)
    return variant_->publish_subxids(me, SubxidStatus::overflowed);
  (&state_.subxids[me.number])[index].xid.set(xid);
  variant_->publish_subxids(me, static_cast<SubxidStatus>(index + 1));
}

Xid ProcArray::assign_subxid(Backend& me) {
  Local& local = local_[me];
  expect(local.subxid_count < max_subxids_,
         "a transaction wrote in more savepoints than its workload's savepoints_per_transaction");
  const Scope scope("GetNewTransactionId");
  HeldLock xids(me, xid_lock_, Mode::exclusive);
  const Xid xid = draw_xid(me);
  publish_subxid(me, local.subxid_count, xid);
  xids.release();
  local.subxids[local.subxid_count++] = xid;
  // Always, since any backend's overflow makes readers ask. Nobody can meet the XID in a row before this.
  parents_->set_parent(me, xid, me.xid);
  return xid;
}

void ProcArray::fill(Backend& me, Snapshot& snapshot, Xid* subxid_storage) {
  snapshot.keep_subxids_in(subxid_storage);
  variant_->take(me, snapshot);
  if (state_.has_subtransactions() && !variant_->copies_subxids()) snapshot.mark_overflowed();
}

Xid ProcArray::topmost(Backend& me, Xid xid, Xid xmin) { return parents_->topmost(me, xid, xmin); }

}  // namespace contend::ON_MACHINE
