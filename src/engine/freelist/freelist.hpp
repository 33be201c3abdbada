// The `freelist` axis: where a partitioned hash table keeps its unused entries.
//
// A partition's lock covers its chains, but an entry may serve any partition, so the unused ones need a
// protection of their own. Each table has one object of the variant.
#pragma once

#include <vector>

#include "engine/backend.hpp"
#include "engine/registry.hpp"
#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {

// Counts from 1, so that zeroed memory is an empty bucket. As wide as the pointer that it stands for.
enum class EntryId : std::uint64_t { none = 0 };

struct EntryHeader {
  Plain<EntryId> link{"link"};  // in a chain or in a free list
  Plain<std::uint32_t> hash{"hashvalue"};
};
static_assert(sizeof(EntryHeader) == 16);

struct TableShape {
  const char* name;
  const char* buckets_name;
  const char* freelists_name;
  std::uint32_t capacity;  // the most entries that are ever in use
  std::uint32_t filled;    // how many are distributed to the free lists at the start
  std::uint32_t partitions;
  Duration lookup_work;
  Duration change_work;
};

// The memory of one table's entries: those distributed at the start, and spare ones to grow by.
class EntryStore {
 public:
  // Entries linked from `first` to `last`.
  struct Batch {
    EntryId first = EntryId::none;
    EntryId last = EntryId::none;
  };

  static std::size_t max_entries(const Core& core, const TableShape& shape);
  EntryStore(Core& engine_core, const TableShape& table_shape, Strided<EntryHeader> entries);

  EntryHeader& header(EntryId entry) const { return entries_[static_cast<std::size_t>(entry) - 1]; }

  // Returns the entries that list number `list` of `lists` starts with.
  Batch distribute(std::uint32_t list, std::uint32_t lists);

  // Returns spare entries, or none when the memory is used up. The caller holds no spinlock.
  Batch allocate(Backend& me);

  // At rest: adds the entries linked from `first`. It terminates even if the links form a cycle.
  void list(EntryId first, std::vector<EntryId>& entries) const;

  std::uint64_t issued() const { return spare_.issued.get(); }

  Core& core;
  const TableShape shape;

 private:
  struct Spare {
    SpinLock<"ShmemLock"> lock;
    Plain<std::uint64_t> issued{"freeoffset"};
  };

  Batch link(std::uint64_t after, std::uint64_t count) const;

  Strided<EntryHeader> entries_;
  Spare& spare_;
};

// A stack of entries. The caller provides the locking.
class EntryStack {
 public:
  EntryId pop(const EntryStore& store) {
    const EntryId entry = head_.get();
    if (entry != EntryId::none) head_.set(store.header(entry).link.get());
    return entry;
  }

  void push(const EntryStore& store, EntryId entry) { push(store, {entry, entry}); }

  void push(const EntryStore& store, EntryStore::Batch batch) {
    if (batch.first == EntryId::none) return;
    store.header(batch.last).link.set(head_.get());
    head_.set(batch.first);
  }

  EntryId first() const { return head_.get(); }

  // Replaces the whole stack by the entries linked from `first`, and returns the old first one.
  EntryId exchange(EntryId first) {
    const EntryId old = head_.get();
    head_.set(first);
    return old;
  }

 private:
  Plain<EntryId> head_{"freeList"};
};

// The caller holds the exclusive lock of the partition that `hash` belongs to.
class FreelistVariant : public Pluggable<FreelistVariant, EntryStore> {
 public:
  static constexpr const char* kAxis = "freelist";

  struct Census {
    std::vector<EntryId> unused;
    std::int64_t in_use = 0;  // by the variant's own count
    bool counts_negative = false;

    void add(const EntryStore& store, const EntryStack& stack, std::int64_t count) {
      store.list(stack.first(), unused);
      in_use += count;
      counts_negative = counts_negative || count < 0;
    }
  };

  // Returns an unused entry, or EntryId::none if there is none.
  virtual EntryId take(Backend& me, std::uint32_t hash) = 0;
  virtual void give(Backend& me, std::uint32_t hash, EntryId entry) = 0;

  // An entry that was taken for one hash now serves another. Only the partition of `to` is locked.
  virtual void recount(Backend& me, std::uint32_t from, std::uint32_t to) = 0;

  // At rest.
  virtual Census census() const = 0;
};

}  // namespace contend::ON_MACHINE
