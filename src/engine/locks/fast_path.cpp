#include "engine/locks/fast_path.hpp"

#include "engine/audit.hpp"
#include "engine/common/setting.hpp"

namespace contend::ON_MACHINE {
namespace {

const Setting kSlots(
    "fast_path_slots", PowerOfTwo{{16, 16384}}, &EngineConfig::fast_path_slots,
    "how many weak relation locks a backend can keep out of the lock tables, a power of two");

constexpr std::uint32_t kWeakModes = 3;
constexpr std::uint64_t kAllWeakModes = (1U << kWeakModes) - 1;

std::uint32_t shift_of(std::uint32_t slot) { return slot % FastPaths::kGroupSize * kWeakModes; }

}  // namespace

FastPaths::FastPaths(Core& core)
    : groups_(core.config.fast_path_slots / kGroupSize),
      records_(core, "LockFastPath", core.config.procs()),
      memory_(allocate_groups(core)) {}

Strided<std::byte> FastPaths::allocate_groups(Core& core) const {
  if (groups_ == 1) {
    const auto inside = [&](ProcNo owner) { return reinterpret_cast<std::byte*>(&records_[owner].modes); };
    return {inside(0), records_.size(), static_cast<std::size_t>(inside(1) - inside(0))};
  }
  const std::size_t modes_size = groups_ * sizeof(Modes);
  const Strided<std::byte> memory = core.arena.allocate("FastPathArrays", records_.size(),
                                                        modes_size + sizeof(Slot) * kGroupSize * groups_);
  core.arena.name_field(&memory[0], modes_size, "fpLockBits");
  core.arena.name_field(&memory[0] + modes_size, memory.stride() - modes_size, "fpRelId");
  return memory;
}

Plain<std::uint64_t>& FastPaths::modes_of(ProcNo owner, std::uint32_t group) const {
  return reinterpret_cast<Modes*>(&memory_[owner])[group].bits;
}

Plain<RelationId>& FastPaths::relation_in(ProcNo owner, std::uint32_t slot) const {
  return reinterpret_cast<Slot*>(&memory_[owner] + groups_ * sizeof(Modes))[slot].relation;
}

std::optional<std::uint32_t> FastPaths::find(ProcNo owner, std::uint32_t group, std::uint64_t modes,
                                             RelationId relation) const {
  for (std::uint32_t slot = group * kGroupSize; modes != 0; ++slot, modes >>= kWeakModes) {
    if ((modes & kAllWeakModes) != 0 && relation_in(owner, slot).get() == relation) return slot;
  }
  return std::nullopt;
}

FastPaths::Grant FastPaths::grant(ProcNo owner, RelationId relation, LockMode mode) const {
  const std::uint32_t group = group_of(relation);
  const std::uint64_t modes = modes_of(owner, group).get();
  const std::optional<std::uint32_t> held = find(owner, group, modes, relation);
  std::uint32_t slot = held.value_or(group * kGroupSize);
  if (!held) {
    for (std::uint64_t rest = modes; (rest & kAllWeakModes) != 0; rest >>= kWeakModes) ++slot;
    expect(slot / kGroupSize == group, "a relation was about to get a fast-path slot outside its group");
    relation_in(owner, slot).set(relation);
  }
  modes_of(owner, group).set(modes | std::uint64_t{bit_of(mode)} << shift_of(slot));
  return {slot, !held};
}

bool FastPaths::release(ProcNo owner, std::uint32_t slot, RelationId relation, LockMode mode) const {
  Plain<std::uint64_t>& word = modes_of(owner, slot / kGroupSize);
  const std::uint64_t modes = word.get();
  const std::uint64_t bit = std::uint64_t{bit_of(mode)} << shift_of(slot);
  if ((modes & bit) == 0 || relation_in(owner, slot).get() != relation) return false;
  word.set(modes & ~bit);
  return true;
}

std::uint8_t FastPaths::take(ProcNo owner, RelationId relation) const {
  const std::uint32_t group = fault("FP-2") ? 0 : group_of(relation);
  const std::uint64_t modes = modes_of(owner, group).get();
  const std::optional<std::uint32_t> slot = find(owner, group, modes, relation);
  if (!slot) return 0;
  modes_of(owner, group).set(modes & ~(kAllWeakModes << shift_of(*slot)));
  return static_cast<std::uint8_t>(modes >> shift_of(*slot) & kAllWeakModes);
}

void FastPaths::audit(const Core& core) const {
  records_.audit(core);
  for (ProcNo owner = 0; owner < core.config.backends(); ++owner) {
    bool holds = records_[owner].in_transaction.get();
    for (std::uint32_t group = 0; group < groups_; ++group) holds |= modes_of(owner, group).get() != 0;
    audit_that(!holds, "backend {} is left with a fast-path lock", owner);
  }
}

}  // namespace contend::ON_MACHINE
