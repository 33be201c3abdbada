// Histograms of how long locks are held and waited for, and of the gaps between events that were sampled.
//
// A set for each client would take gigabytes at 15,000 clients, so several clients share one. A client that
// finds it in use drops its sample: the profiler must not have a lock worth profiling.
#pragma once

#include <atomic>
#include <vector>

#include "engine/common/histogram.hpp"
#include "machine/mapping.hpp"

namespace contend::profiler {

// The number of lock names that one run can tell apart.
inline constexpr std::size_t kMaxLockNames = 64;

class alignas(2 * kLineSize) LockTimes {
 public:
  struct Entry {
    const char* name;
    Histogram hold{};
    Histogram wait{};
  };

  LockTimes() { entries_.reserve(kMaxLockNames); }

  void add(const char* name, Histogram Entry::*which, Duration duration) {
    if (in_use_.test_and_set(std::memory_order_acquire)) return;
    if (Entry* entry = find(name)) (entry->*which).add(duration);
    in_use_.clear(std::memory_order_release);
  }

  void add_gap(Duration duration) {
    if (in_use_.test_and_set(std::memory_order_acquire)) return;
    gaps_.add(duration);
    in_use_.clear(std::memory_order_release);
  }

  void discard() { entries_.clear(); }

  // Call these only after the run.
  const Histogram& gaps() const { return gaps_; }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  Entry* find(const char* name) {
    for (Entry& entry : entries_) {
      if (entry.name == name) return &entry;
    }
    return entries_.size() < kMaxLockNames ? &entries_.emplace_back(Entry{name}) : nullptr;
  }

  std::atomic_flag in_use_;
  std::vector<Entry> entries_;
  Histogram gaps_;
};

}  // namespace contend::profiler
