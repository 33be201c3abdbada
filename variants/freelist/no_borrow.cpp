// A free list for each partition, under nothing but the partition's lock.
//
// Unsafe: borrowing would touch a list whose lock is not held, so there is none, and an insert fails once its
// own list and the spare memory are used up, however much the other lists have. It shows how fast a free list
// could be.
#include "home_lists.hpp"

namespace contend::ON_MACHINE {
namespace {

struct List {
  Atomic<std::int64_t> recounted{"recounted"};
  Plain<std::int64_t> in_use{"nentries"};
  EntryStack unused;
};

class NoBorrow final : public HomeLists<List> {
 public:
  explicit NoBorrow(EntryStore& store) : HomeLists(store, store.shape.partitions) {}

  EntryId take(Backend& me, std::uint32_t hash) override {
    List& list = home(hash);
    EntryId entry = list.unused.pop(store_);
    if (entry == EntryId::none) {
      list.unused.push(store_, store_.allocate(me));
      entry = list.unused.pop(store_);
    }
    expect(
        entry != EntryId::none,
        "out of shared memory: an insert within its capacity failed, because freelist=no-borrow cannot take "
        "another list's entries. In a sweep, give it spare memory with hash_growth=on, which pg19 turns "
        "off, and enough hash_spare_entries");
    list.in_use.add(1);
    return entry;
  }

  void give(Backend& /*me*/, std::uint32_t hash, EntryId entry) override {
    home(hash).in_use.add(-1);
    home(hash).unused.push(store_, entry);
  }

 private:
  // The same list as the base's, without its division: partitions are a power of two.
  List& home(std::uint32_t hash) const { return lists_[hash & (lists_.size() - 1)]; }
};

const Register<NoBorrow> kNoBorrowVariant(
    {.name = "no-borrow",
     .summary = "a list for each partition and no lock: a bound on speed",
     .unsafe = "an insert can fail with memory still free"});

}  // namespace
}  // namespace contend::ON_MACHINE
