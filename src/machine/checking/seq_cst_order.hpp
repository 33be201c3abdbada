// Tells whether the seq_cst operations of a run can still be put in one order, by the rule of RC11 (Lahav,
// Vafeiadis, Kang, Hur and Dreyer, 2017): its relation psc must have no cycle.
//
// An access to an object's newest store adds only edges that point forward in time, so it needs no test. One
// that reads an older store adds edges that point back. A cycle can then lie only among the operations that
// overlapping backward edges span, so only those are tested.
#pragma once

#include "machine/checking/vector_clock.hpp"

namespace contend::checking {

class SeqCstOrder {
 public:
  struct Operation {
    std::uint32_t object;        // 0 for a fence
    std::uint32_t source;        // the serial of the store that it read, or its own if it is a store
    std::uint32_t reaches_back;  // the serial of the earliest store that it passed over or reordered
    std::uint8_t task;
    bool writes;
    bool is_seq_cst;
    bool follows_other_object;  // the task's previous access, plain or atomic, was to something else
    std::uint64_t rank;         // grows with a store's place in the modification order
    VectorClock clock;
  };

  static constexpr std::uint32_t kKept = 64;

  void reset() { next_ = kKept; }

  // The serial of the operation that is being made. It is filled in, perhaps tested, and then committed.
  std::uint32_t next() const { return next_; }
  Operation& pending() { return operations_[next_ % kKept]; }
  void commit() { ++next_; }

  // The rank of the pending operation if it is a store of this age.
  std::uint64_t rank_of_age(int age) const { return std::uint64_t{8} * next_ - age; }
  void set_age(std::uint32_t store, int age) {
    if (next_ - store < kKept) operations_[store % kKept].rank = rank_of_age(age);
  }

  // Also false if that depends on operations that are no longer kept.
  bool allows_pending() const;

 private:
  std::array<Operation, kKept> operations_{};
  std::uint32_t next_ = kKept;
};

}  // namespace contend::checking
