// The shared table of pg_stat_statements: one LWLock over a hash table with an entry for each query.
//
// The lock is held shared to find and use an entry, and exclusively to add or evict one. So an entry keeps
// its query while it is in use, but its counters need a protection of their own, which is the variant's.
#pragma once

#include "engine/lwlock/lwlock.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

class StatementTable {
 public:
  // Finds or adds the query's entry, and holds the table's lock until `release` or the end of its scope.
  class Use {
   public:
    Use(Backend& me, const StatementTable& table, std::uint64_t query);

    // A variant protects the counters with one of these two.
    SpinLock<"pgssEntry.mutex">& spinlock() const { return table_.entries_[entry_].mutex; }
    LWLock lwlock() const { return table_.entries_.lock(entry_); }

    void add_calls(std::uint64_t calls) const;
    void release() { held_.reset(); }

   private:
    const StatementTable& table_;
    std::uint64_t query_;
    std::optional<HeldLock> held_;
    std::uint32_t entry_;
  };

  explicit StatementTable(Core& core);

  // At rest. Returns the calls that were counted, those of evicted entries included.
  std::uint64_t audit(const Core& core) const;

 private:
  // Entries are numbered from 1, so that zeroed memory is an empty bucket.
  static constexpr std::uint32_t kNone = 0;

  // Times, rows, blocks and WAL. In PostgreSQL 17 a call updates five cache lines of them. The key lies
  // before those, and the spinlock after them.
  struct CounterLine {
    Plain<std::uint64_t> sum{"counters"};
    std::array<std::byte, kLineSize - sizeof(sum)> others;
  };

  struct Entry {
    Plain<std::uint32_t> link{"link"};  // in a chain or in the free list
    Plain<std::uint64_t> query{"key"};
    std::array<std::byte, 32> rest_of_key;
    Plain<std::uint64_t> calls{"calls"};
    std::array<std::byte, kLineSize - sizeof(calls)> times;
    std::array<CounterLine, 3> lines;
    Plain<double> usage{"usage"};
    std::array<std::byte, 2 * kLineSize - sizeof(usage)> seldom_written;
    SpinLock<"pgssEntry.mutex"> mutex;
  };

  struct Bucket {
    Plain<std::uint32_t> first{"head"};
  };

  struct Shared {
    SpinLock<"pgssSharedState.mutex"> mutex;
    Plain<std::uint64_t> texts{"extent"};  // under the mutex
    Plain<std::uint32_t> first_free{"freeList"};
    Plain<std::uint64_t> evicted_calls{"evicted_calls"};
  };

  // The link that leads to the query's entry, or else the last link of its chain.
  Plain<std::uint32_t>& link_to(std::uint64_t query) const;
  void store_text(Backend& me) const;
  std::uint32_t find_or_add(Backend& me, std::uint64_t query) const;
  void evict_least_used(Backend& me) const;

  std::uint32_t capacity_;
  LWLock lock_;
  Shared& shared_;
  LockedRecords<Entry> entries_;
  Strided<Bucket> buckets_;
  std::span<std::uint32_t> by_usage_;  // for the holder of the exclusive lock to sort
};

}  // namespace contend::ON_MACHINE
