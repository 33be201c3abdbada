#include "engine/lwlock/lwlock.hpp"

#include "engine/audit.hpp"

namespace contend::ON_MACHINE {
namespace {

// Up to PostgreSQL 9.5 the named locks lie 32 bytes apart in one array, so each shares its cache line with a
// neighbour. These are the neighbours that are both busy.
struct Place {
  std::string_view lock;
  const char* line;
  std::size_t half;
};

constexpr const char* kXidLine = "XidGen+ProcArray";
constexpr const char* kWalLine = "WALBufMapping+WALWrite";
// WALBufMappingLock took the place of the single WALInsertLock in 9.4.
constexpr std::array kPlaces{Place{"XidGen", kXidLine, 0}, Place{"ProcArray", kXidLine, 1},
                             Place{"WALInsert", kWalLine, 0}, Place{"WALBufMapping", kWalLine, 0},
                             Place{"WALWrite", kWalLine, 1}};

}  // namespace

const char* name_of_mode(Mode mode) {
  constexpr std::array kNames{"shared", "exclusive", "until free", "share-exclusive"};
  return kNames[static_cast<std::size_t>(mode)];
}

LWLock LWLockVariant::make_named(Core& core, const char* name) const {
  const auto* place = std::ranges::find(kPlaces, std::string_view(name), &Place::lock);
  const std::size_t stride = std::max<std::size_t>(core.config.lock_stride, state_size());
  if (place == kPlaces.end() || 2 * stride > kLineSize) return LWLockArray(core, name, 1)[0];
  if (const auto spare = core.spare_locks.extract({place->line, place->half})) return {name, spare.mapped()};

  const Strided<std::byte> states = core.arena.allocate(place->line, 2, stride);
  construct(&states[0]);
  construct(&states[1]);
  core.spare_locks[{place->line, 1 - place->half}] = &states[1 - place->half];
  return {name, &states[place->half]};
}

void LWLock::audit(const Core& core) const {
  if (custom_ == nullptr ? core.lwlocks().is_at_rest(ref_) : custom_->is_at_rest(ref_)) return;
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
