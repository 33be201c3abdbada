#include "engine/lwlock/lwlock.hpp"

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {

void LWLock::audit(const Core& core) const {
  if (core.lwlocks().is_at_rest(ref_)) return;
  throw Finding(fmt::format("the lock {} is still held, or has waiters", core.arena.describe(ref_.address)));
}

LWLockArray::LWLockArray(Core& core, const char* name, std::size_t count, std::size_t stride)
    : name_(name),
      states_(core.arena.allocate(
          name, count,
          std::max(stride > 0 ? stride : core.config.lock_stride, core.lwlocks().state_size()))) {
  for (std::size_t i = 0; i < count; ++i) core.lwlocks().construct(&states_[i]);
}

void LWLockArray::audit(const Core& core) const {
  for (std::size_t i = 0; i < size(); ++i) (*this)[i].audit(core);
}

}  // namespace contend::ON_MACHINE
