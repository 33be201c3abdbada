#include "machine/checking/race_detector.hpp"

#include <algorithm>
#include <bit>

namespace contend::checking {

// Calls visit(granule, bytes) until it returns a race.
template <class Visit>
std::optional<RaceDetector::Race> RaceDetector::each_granule(const void* address, std::size_t size,
                                                             Visit visit) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  for (std::uintptr_t granule = begin / kGranule * kGranule; granule < begin + size; granule += kGranule) {
    const auto first = static_cast<int>(std::max(begin, granule) - granule);
    const auto end = static_cast<int>(std::min(begin + size - granule, kGranule));
    if (const std::optional<Race> race = visit(granule, only(end) - only(first))) return race;
  }
  return std::nullopt;
}

std::optional<RaceDetector::Race> RaceDetector::race_in(const std::vector<Record>& records,
                                                        const Accessor& accessor, std::uintptr_t granule,
                                                        Bits bytes) const {
  for (const auto& [earlier, time, earlier_bytes] : records) {
    const bool conflicts = (earlier.writes || accessor.writes) && !(earlier.is_atomic && accessor.is_atomic);
    if (!conflicts || (earlier_bytes & bytes) == 0 || time <= memory_.ordered(accessor.task)[earlier.task])
      continue;
    const std::uintptr_t address = granule + std::countr_zero(earlier_bytes & bytes);
    // Once a task has seen an atomic store, it may free the object or reuse its stack frame.
    if (earlier.is_atomic && earlier.writes && memory_.has_seen_newest(accessor.task, address)) continue;
    return Race{earlier, reinterpret_cast<const void*>(address)};
  }
  return std::nullopt;
}

std::optional<RaceDetector::Race> RaceDetector::access(const Accessor& accessor, const void* address,
                                                       std::size_t size) {
  return each_granule(address, size, [&](std::uintptr_t granule, Bits bytes) {
    std::vector<Record>& records = granules_[granule];
    const std::optional<Race> race = race_in(records, accessor, granule, bytes);
    if (race) return race;
    // Whatever would race with an access that this one replaces races with this one too.
    for (Record& record : records) {
      const Accessor& earlier = record.accessor;
      const bool is_alike = earlier.task == accessor.task && earlier.writes == accessor.writes &&
                            earlier.is_atomic == accessor.is_atomic;
      if (is_alike || (accessor.writes && !accessor.is_atomic)) record.bytes &= ~bytes;
    }
    std::erase_if(records, [](const Record& record) { return record.bytes == 0; });
    records.push_back({accessor, memory_.ordered(accessor.task)[accessor.task], bytes});
    return race;
  });
}

std::optional<RaceDetector::Race> RaceDetector::free(const Accessor& accessor, const void* address,
                                                     std::size_t size) {
  return each_granule(address, size, [&](std::uintptr_t granule, Bits bytes) -> std::optional<Race> {
    const auto found = granules_.find(granule);
    if (found == granules_.end()) return std::nullopt;
    const std::optional<Race> race = race_in(found->second, accessor, granule, bytes);
    for (Record& record : found->second) record.bytes &= ~bytes;
    return race;
  });
}

}  // namespace contend::checking
