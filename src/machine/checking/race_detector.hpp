// Finds data races, byte by byte: two accesses that happens-before does not order, of which at least one
// writes and at least one is not atomic.
#pragma once

#include <functional>

#include "machine/checking/memory_model.hpp"

namespace contend::checking {

struct Accessor {
  const void* code = nullptr;
  TaskId task = 0;
  bool writes = false;
  bool is_atomic = false;
};

struct Race {
  Accessor earlier;
  void* address;  // of the first byte that both accesses touch
};

struct PastAccess {
  Accessor by;
  std::int32_t time;
  Bits bytes;
  PastAccess* next;
};

// What is known of 16 aligned bytes of memory.
struct Granule {
  static constexpr std::size_t kSize = 16;

  PastAccess* plain = nullptr;
  PastAccess* atomic = nullptr;
  AtomicObject* objects = nullptr;
  Bits watchers = 0;  // the tasks that may be waiting for it to change
};

class RaceDetector {
 public:
  explicit RaceDetector(MemoryModel& memory) : memory_(memory) {}

  void reset() { past_.clear(); }

  // If this is set, it says whether the races of a source line are to be passed over.
  std::function<bool(const void* code)> ignores;

  // These take the part of an access that lies in one granule. They return false if it races, and `race` then
  // says with what. Freeing is a write that leaves the bytes without a history.
  bool access(Granule& granule, const MemoryAccess& part, const Accessor& accessor);
  bool free(Granule& granule, const MemoryAccess& part, const Accessor& accessor);

  const Race& race() const { return race_; }

 private:
  bool replaces(const Accessor& later, const Accessor& earlier) const;
  bool follows(PastAccess*& list, const Granule& granule, const MemoryAccess& part, const Accessor& accessor);
  bool is_harmless(const Accessor& earlier, const Accessor& later, const Granule& granule,
                   const MemoryAccess& byte) const;

  MemoryModel& memory_;
  Pool<PastAccess> past_;
  Race race_{};
};

}  // namespace contend::checking
