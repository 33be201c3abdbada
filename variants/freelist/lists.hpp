// Free lists that each have a spinlock. The variants differ in how many there are and how far apart they lie.
//
// An entry is taken from and given to the home list of its hash. When that is empty, and the spare memory
// too, the backend borrows from the other lists, holding one spinlock at a time so that borrowers cannot
// deadlock.
#pragma once

#include "engine/hash/freelist.hpp"

namespace contend::ON_MACHINE {

class SpinlockedLists : public FreelistVariant {
 public:
  struct List {
    SpinLock<"freeList.mutex"> mutex;
    Atomic<std::int32_t> recounted{"recounted"};  // a correction to `in_use` that needs no lock
    Plain<std::int64_t> in_use{"nentries"};
    EntryStack unused;
  };
  static_assert(sizeof(List) == 24);

  SpinlockedLists(EntryStore& store, std::uint32_t count, std::size_t stride = sizeof(List))
      : store_(store), lists_(store.core.arena.array<List>(store.shape.freelists_name, count, stride)) {
    for (std::uint32_t i = 0; i < count; ++i) lists_[i].unused.push(store, store.deal(i, count));
  }

  EntryId take(Backend& me, std::uint32_t hash) override {
    List& list = home(hash);
    for (EntryStore::Batch grown;;) {
      {
        const SpinGuard guard(me, list.mutex);
        list.unused.push(store_, grown);
        if (const EntryId entry = list.unused.pop(store_); entry != EntryId::none) {
          list.in_use.add(1);
          return entry;
        }
      }
      grown = store_.carve(me);
      if (grown.first == EntryId::none) return fault("HASH-2") ? EntryId::none : borrow(me, hash);
    }
  }

  void give(Backend& me, std::uint32_t hash, EntryId entry) override {
    List& list = home(hash);
    const SpinGuard guard(me, list.mutex);
    list.in_use.add(-1);
    list.unused.push(store_, entry);
  }

  void recount(Backend& /*me*/, std::uint32_t from, std::uint32_t to) override {
    if (&home(from) == &home(to)) return;
    home(from).recounted.fetch_sub(1);
    home(to).recounted.fetch_add(1);
  }

  Census census() const override {
    Census census;
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      census.add(store_, lists_[i].unused, lists_[i].in_use.get() + lists_[i].recounted.load(Order::relaxed));
    }
    return census;
  }

 private:
  // An entry may be freed behind a borrower's back, so one empty circle does not prove the table full.
  static constexpr std::uint32_t kCircles = 8;

  List& home(std::uint32_t hash) const { return lists_[hash % static_cast<std::uint32_t>(lists_.size())]; }

  EntryId borrow(Backend& me, std::uint32_t hash) {
    for (std::size_t step = 1; step <= kCircles * lists_.size(); ++step) {
      List& lender = lists_[(hash + step) % lists_.size()];
      if (!fault("HASH-3")) lender.mutex.lock(me);
      const EntryId entry = lender.unused.pop(store_);
      if (!fault("HASH-3")) lender.mutex.unlock();
      if (entry == EntryId::none) continue;
      // The count goes to the home list, because that is where the entry will be given back.
      List& counted = fault("HASH-4") ? lender : home(hash);
      const SpinGuard guard(me, counted.mutex);
      counted.in_use.add(1);
      return entry;
    }
    return EntryId::none;
  }

  EntryStore& store_;
  Strided<List> lists_;
};

}  // namespace contend::ON_MACHINE
