// Free lists that each have a spinlock. The variants differ in how many there are and how far apart they lie.
//
// An entry is taken from and given to the home list of its hash. When that is empty, and the spare memory
// too, the backend borrows from the other lists, one spinlock at a time, so borrowers cannot deadlock.
#pragma once

#include "home_lists.hpp"

namespace contend::ON_MACHINE {

struct SpinlockedList {
  SpinLock<"freeList.mutex"> mutex;
  Atomic<std::int32_t> recounted{"recounted"};
  Plain<std::int64_t> in_use{"nentries"};
  EntryStack unused;
};
static_assert(sizeof(SpinlockedList) == 24);

class SpinlockedLists : public HomeLists<SpinlockedList> {
 public:
  using HomeLists::HomeLists;

  EntryId take(Backend& me, std::uint32_t hash) override {
    SpinlockedList& list = home(hash);
    for (EntryStore::Batch grown;;) {
      {
        const SpinGuard guard(me, list.mutex);
        list.unused.push(store_, grown);
        if (const EntryId entry = list.unused.pop(store_); entry != EntryId::none) {
          list.in_use.add(1);
          return entry;
        }
      }
      grown = store_.allocate(me);
      if (grown.first == EntryId::none) return fault("HASH-2") ? EntryId::none : borrow(me, hash);
    }
  }

  void give(Backend& me, std::uint32_t hash, EntryId entry) override {
    SpinlockedList& list = home(hash);
    const SpinGuard guard(me, list.mutex);
    list.in_use.add(-1);
    list.unused.push(store_, entry);
  }

 private:
  // An entry may be freed into a list that we have passed, so one pass does not prove the table full.
  static constexpr std::uint32_t kCircles = 8;

  EntryId borrow(Backend& me, std::uint32_t hash) {
    for (std::size_t step = 1; step <= kCircles * lists_.size(); ++step) {
      SpinlockedList& lender = lists_[(hash + step) % lists_.size()];
      if (!fault("HASH-3")) lender.mutex.lock(me);
      const EntryId entry = lender.unused.pop(store_);
      if (!fault("HASH-3")) lender.mutex.unlock();
      if (entry == EntryId::none) continue;
      // The count goes to the home list, because that is where the entry will be given back.
      SpinlockedList& counted = fault("HASH-4") ? lender : home(hash);
      const SpinGuard guard(me, counted.mutex);
      counted.in_use.add(1);
      return entry;
    }
    return EntryId::none;
  }
};

}  // namespace contend::ON_MACHINE
