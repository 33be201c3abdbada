// The `slru` axis: how the small page caches of the transaction logs are sized, and divided among locks.
#pragma once

#include "engine/lwlock/lwlock.hpp"

namespace contend::ON_MACHINE {

// The engine builds the variant once for each of its two caches, from one of these.
struct SlruRequest {
  enum class Log { status, parents };  // pg_xact and pg_subtrans

  Core& core;
  Log log;
  const char* lock_name;
  std::uint32_t slots;  // as the user set it; 0 leaves the size to the variant
};

// Counts the accesses to a bank. It is raised by plain stores under a shared lock, and may lose some.
struct SlruAgeCounter {
  Atomic<std::uint32_t> age{"cur_lru_count"};
};

// A run of slots under one lock. A page is searched for, and its victim chosen, only in the page's own bank.
struct SlruBank {
  LWLock lock;
  std::uint32_t first_slot;
  std::uint32_t slots;  // at least 2, because the log's newest page is never evicted
  SlruAgeCounter& counter;
};

class SlruVariant : public Pluggable<SlruVariant, const SlruRequest> {
 public:
  static constexpr const char* kAxis = "slru";

  virtual std::uint32_t slots() const = 0;
  virtual SlruBank bank_of(std::uint32_t page) const = 0;

  // At rest. Throws a Finding if a lock is held.
  virtual void audit(const Core& core) const = 0;
};

}  // namespace contend::ON_MACHINE
