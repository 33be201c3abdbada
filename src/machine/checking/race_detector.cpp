#include "machine/checking/race_detector.hpp"

namespace contend::checking {
namespace {

Bits bytes_of(const MemoryAccess& part) {
  return (only(static_cast<int>(part.size)) - 1) << part.begin() % Granule::kSize;
}

// Copying the structure whole would be slower, because its fields have only just been stored.
void remember(PastAccess& past, const Accessor& accessor, std::int32_t time) {
  past.by.code = accessor.code;
  past.by.task = accessor.task;
  past.by.writes = accessor.writes;
  past.by.is_atomic = accessor.is_atomic;
  past.time = time;
}

}  // namespace

// Once a task has seen an object's last store, it may free the object or reuse its stack frame.
[[gnu::noinline]] bool RaceDetector::is_harmless(const Accessor& earlier, const Accessor& later,
                                                 const Granule& granule, const MemoryAccess& byte) const {
  for (const AtomicObject* object = granule.objects; object != nullptr; object = object->next) {
    if (earlier.is_atomic && earlier.writes && object->bytes.overlaps(byte) &&
        memory_.has_seen_last(later.task, *object))
      return true;
  }
  if (!ignores || !(ignores(earlier.code) || ignores(later.code))) return false;
  if (!later.writes) memory_.read_in_race(later.task, earlier.task);
  return true;
}

// Whatever would race with an access also races with one that happens after it and is at least as strong.
bool RaceDetector::replaces(const Accessor& later, const Accessor& earlier) const {
  return !later.is_atomic && later.writes >= earlier.writes && (!ignores || later.code == earlier.code);
}

// Tests the access against a list of earlier ones, and drops those that it replaces.
bool RaceDetector::follows(PastAccess*& list, const Granule& granule, const MemoryAccess& part,
                           const Accessor& accessor) {
  const VectorClock& now = memory_.clock(accessor.task);
  const Bits bytes = bytes_of(part);
  for (PastAccess** link = &list; *link != nullptr;) {
    PastAccess& past = **link;
    if ((past.bytes & bytes) == 0) {
    } else if (past.time <= now[past.by.task]) {
      if (replaces(accessor, past.by)) past.bytes &= ~bytes;
    } else if (accessor.writes || past.by.writes) [[unlikely]] {
      const int skipped = std::countr_zero(past.bytes & bytes) - std::countr_zero(bytes);
      race_ = {past.by, static_cast<std::byte*>(part.address) + skipped};
      if (!is_harmless(past.by, accessor, granule, {race_.address, 1})) return false;
    }
    if (past.bytes != 0) {
      link = &past.next;
      continue;
    }
    *link = past.next;
    past_.give_back(past);
  }
  return true;
}

bool RaceDetector::access(Granule& granule, const MemoryAccess& part, const Accessor& accessor) {
  const Bits bytes = bytes_of(part);
  const VectorClock& now = memory_.clock(accessor.task);
  // Most often, a plain access just replaces the only one that is remembered.
  if (PastAccess* last = granule.plain; last != nullptr) {
    if (last->next == nullptr && granule.atomic == nullptr && last->bytes == bytes &&
        last->time <= now[last->by.task] && replaces(accessor, last->by)) {
      remember(*last, accessor, now[accessor.task]);
      return true;
    }
    if (!follows(granule.plain, granule, part, accessor)) return false;
  }
  if (!accessor.is_atomic && granule.atomic != nullptr && !follows(granule.atomic, granule, part, accessor))
    return false;
  PastAccess*& list = accessor.is_atomic ? granule.atomic : granule.plain;
  PastAccess* own = accessor.is_atomic ? list : nullptr;
  while (own != nullptr &&
         (own->by.task != accessor.task || own->by.writes != accessor.writes || own->bytes != bytes))
    own = own->next;
  if (own == nullptr) {
    own = &past_.take();
    own->next = std::exchange(list, own);
    own->bytes = bytes;
  }
  // An atomic operation has already advanced its task's clock.
  remember(*own, accessor, now[accessor.task] - (accessor.is_atomic ? 1 : 0));
  return true;
}

bool RaceDetector::free(Granule& granule, const MemoryAccess& part, const Accessor& accessor) {
  if (!follows(granule.plain, granule, part, accessor) || !follows(granule.atomic, granule, part, accessor))
    return false;
  granule.plain = granule.atomic = nullptr;
  return true;
}

}  // namespace contend::checking
