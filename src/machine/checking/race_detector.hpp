// Finds the data races of a subject, byte by byte: two accesses that happens-before does not order, of which
// at least one writes and at least one is not atomic.
#pragma once

#include <optional>
#include <unordered_map>

#include "machine/checking/cpp_memory_model.hpp"

namespace contend::checking {

class RaceDetector {
 public:
  struct Accessor {
    TaskId task = 0;
    bool writes = false;
    bool is_atomic = false;
    const void* code = nullptr;
  };

  struct Race {
    Accessor earlier;
    const void* address;  // of the first byte that both accesses touch
  };

  explicit RaceDetector(const CppMemoryModel& memory) : memory_(memory) {}

  void reset() { granules_.clear(); }

  // Records the access, unless it races.
  std::optional<Race> access(const Accessor& accessor, const void* address, std::size_t size);

  // Like a plain write, but it is not recorded: the bytes have no history afterwards.
  std::optional<Race> free(const Accessor& accessor, const void* address, std::size_t size);

 private:
  static constexpr std::size_t kGranule = 16;

  struct Record {
    Accessor accessor;
    std::int32_t time;
    Bits bytes;
  };

  template <class Visit>
  static std::optional<Race> each_granule(const void* address, std::size_t size, Visit visit);

  std::optional<Race> race_in(const std::vector<Record>& records, const Accessor& accessor,
                              std::uintptr_t granule, Bits bytes) const;

  const CppMemoryModel& memory_;
  std::unordered_map<std::uintptr_t, std::vector<Record>> granules_;
};

}  // namespace contend::checking
