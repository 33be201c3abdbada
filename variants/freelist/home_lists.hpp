// Free lists of which one is the home of each hash, and the counts that they keep. A `List` has the stack
// `unused`, the count `in_use`, and `recounted`, an atomic correction to that count.
#pragma once

#include "engine/freelist/freelist.hpp"

namespace contend::ON_MACHINE {

template <class List>
class HomeLists : public FreelistVariant {
 public:
  HomeLists(EntryStore& store, std::uint32_t count, std::size_t stride = sizeof(List))
      : store_(store), lists_(store.core.arena.array<List>(store.shape.freelists_name, count, stride)) {
    for (std::uint32_t i = 0; i < count; ++i) lists_[i].unused.push(store, store.distribute(i, count));
  }

  void recount(Backend& /*me*/, std::uint32_t from, std::uint32_t to) final {
    if (&home(from) == &home(to)) return;
    home(from).recounted.fetch_sub(1);
    home(to).recounted.fetch_add(1);
  }

  Census census() const final {
    Census census;
    for (std::size_t i = 0; i < lists_.size(); ++i) {
      census.add(store_, lists_[i].unused, lists_[i].in_use.get() + lists_[i].recounted.load(Order::relaxed));
    }
    return census;
  }

 protected:
  List& home(std::uint32_t hash) const { return lists_[hash % static_cast<std::uint32_t>(lists_.size())]; }

  EntryStore& store_;
  Strided<List> lists_;
};

}  // namespace contend::ON_MACHINE
