// The modification order of one atomic object's last eight stores, kept as constraints and decided as late as
// possible, as in C11Tester (Luo and Demsky, 2021).
//
// The constraints say which stores must come before which. Beside them the stores are kept in one order that
// satisfies them, which is at first the order in which they ran. A store's age is the number of stores after
// it in that order, and a set of stores is a set of ages. A read-modify-write is chained to the store that it
// read: no store comes between them, so a constraint on one member of a chain holds for all of it.
#pragma once

#include "machine/checking/vector_clock.hpp"

namespace contend::checking {

using Word = __uint128_t;

struct Store {
  Word value = 0;
  std::uint32_t serial = 0;  // in the SeqCstOrder; 0 for an object's initial value
  bool is_seq_cst = false;
  Bits seen_by = 0;  // the tasks that have written or read it
  VectorClock published{};
  std::array<std::int32_t, kMaxTasks> first_seen{};  // the time at which each of those tasks first did
};

class ModificationOrder {
 public:
  static constexpr int kKept = 8;

  ModificationOrder() = default;
  explicit ModificationOrder(Store& initial) : stores_{&initial} {}

  Store& operator[](int age) const { return *stores_[slot_of(age)]; }
  int size() const { return size_; }
  Bits all() const { return only(size_) - 1; }
  bool is_decided() const { return before_ == kTotalOrder; }

  // The stores that must come before this one, and before any of these.
  Bits before(int age) const { return before_ >> 8 * age & 0xFF; }
  Bits before_any(Bits ages) const;

  // The stores that a new read-modify-write may read.
  Bits chain_ends() const { return all() & ~(chained_ << 1) & ~only(kKept - 1); }

  // Makes the store come after `earlier`, none of which may have to follow it. Returns its new age.
  int constrain(int age, Bits earlier);

  // These add a store, and return the oldest one if there is no more room for it. The first orders it after
  // `earlier` and makes it the newest. The second chains it to the store of this age.
  Store* append(Store& store, Bits earlier);
  Store* chain(Store& store, int age);

 private:
  static constexpr std::uint64_t kEachRow = 0x0101010101010101;
  static constexpr std::uint64_t kTotalOrder = 0x0080C0E0F0F8FCFE;

  unsigned slot_of(int age) const { return (newest_ + age) % kKept; }
  Bits whole_chains(Bits ages) const;
  void raise(int age, int new_age);

  std::array<Store*, kKept> stores_{};  // a ring
  unsigned newest_ = 0;
  // A byte for each age, and closed under transitivity. The ages that are not in use come before all others.
  std::uint64_t before_ = kTotalOrder;
  Bits chained_ = 0;  // these stores have read the next older one
  int size_ = 1;
};

}  // namespace contend::checking
