// A free list for each partition, under nothing but the partition's lock.
//
// Unsafe: borrowing would touch a list whose lock is not held, so there is none, and an insert fails once its
// own list and the spare memory are used up, however much the other lists have. It shows how fast a free list
// could be.
#include "engine/hash/freelist.hpp"

namespace contend::ON_MACHINE {
namespace {

struct List {
  Atomic<std::int64_t> recounted{"recounted"};  // a correction to `in_use` from outside the partition
  Plain<std::int64_t> in_use{"nentries"};
  EntryStack unused;
};

class NoBorrow final : public FreelistVariant {
 public:
  explicit NoBorrow(EntryStore& store)
      : store_(store),
        lists_(store.core.arena.array<List>(store.shape.freelists_name, store.shape.partitions)) {
    for (std::uint32_t i = 0; i < lists_.size(); ++i)
      lists_[i].unused.push(store, store.deal(i, store.shape.partitions));
  }

  EntryId take(Backend& me, std::uint32_t hash) override {
    List& list = home(hash);
    EntryId entry = list.unused.pop(store_);
    if (entry == EntryId::none) {
      list.unused.push(store_, store_.carve(me));
      entry = list.unused.pop(store_);
    }
    if (entry != EntryId::none) list.in_use.add(1);
    return entry;
  }

  void give(Backend& /*me*/, std::uint32_t hash, EntryId entry) override {
    home(hash).in_use.add(-1);
    home(hash).unused.push(store_, entry);
  }

  void recount(Backend& /*me*/, std::uint32_t from, std::uint32_t to) override {
    if (&home(from) == &home(to)) return;
    home(from).recounted.fetch_sub(1);
    home(to).in_use.add(1);
  }

  Census census() const override {
    Census census;
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      census.add(store_, lists_[i].unused, lists_[i].in_use.get() + lists_[i].recounted.load(Order::relaxed));
    }
    return census;
  }

 private:
  List& home(std::uint32_t hash) const { return lists_[hash & (lists_.size() - 1)]; }

  EntryStore& store_;
  Strided<List> lists_;
};

const Register<NoBorrow> registration({.name = "no-borrow",
                                       .summary = "a list for each partition and no lock: a bound on speed",
                                       .unsafe = "an insert can fail with memory still free"});

}  // namespace
}  // namespace contend::ON_MACHINE
