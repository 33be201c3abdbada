#include "machine/checking/seq_cst_order.hpp"

#include <utility>

namespace contend::checking {
namespace {

// A set of the operations under test, and for each of them the set of its predecessors.
using Set = std::uint64_t;
using Relation = std::array<Set, SeqCstOrder::kKept>;

Set predecessors(const Relation& relation, Set of) {
  Set found = 0;
  for (; of != 0; of &= of - 1) found |= relation[std::countr_zero(of)];
  return found;
}

bool is_acyclic(const Relation& relation, Set left) {
  for (Set before = 0; std::exchange(before, left) != left;) {
    for (Set each = left; each != 0; each &= each - 1) {
      if ((relation[std::countr_zero(each)] & left) == 0) left &= ~(each & -each);
    }
  }
  return left == 0;
}

}  // namespace

// The names of the relations are those of the paper.
bool SeqCstOrder::allows_pending() const {
  std::uint32_t first = next_;
  for (std::uint32_t serial = next_; serial >= first; --serial) {
    first = std::min(first, operations_[serial % kKept].reaches_back);
    if (next_ - first >= kKept) return false;
  }
  const std::uint32_t count = next_ - first + 1;
  const auto at = [&](std::uint32_t index) -> const Operation& {
    return operations_[(first + index) % kKept];
  };

  Set seq_cst = 0;
  Set fences = 0;
  bool has_one_object = true;
  for (std::uint32_t i = 0; i < count; ++i) {
    seq_cst |= Set{at(i).is_seq_cst} << i;
    fences |= Set{at(i).is_seq_cst && at(i).object == 0} << i;
    has_one_object &= !at(i).is_seq_cst || at(i).object == at(count - 1).object;
  }
  if (has_one_object || std::popcount(seq_cst) < 2) return true;  // Coherence has ruled out such cycles.

  // A cycle through a load that changes no order must come back to it through an earlier operation of its
  // task, or through the store that it reads.
  const Operation& last = at(count - 1);
  bool can_be_reached = last.writes || last.source >= first;
  for (std::uint32_t i = 0; i + 1 < count; ++i) can_be_reached |= at(i).task == last.task;
  if (!can_be_reached) return true;

  // A store comes first, then its readers, and then the pending operation if that is chained to it.
  std::array<std::uint64_t, kKept> place;
  for (std::uint32_t i = 0; i < count; ++i) {
    const Operation& it = at(i);
    const std::uint64_t rank = it.source >= first ? operations_[it.source % kKept].rank : 0;
    place[i] = 4 * rank + (it.source == first + i ? 0 : it.writes ? 2 : 1);
  }

  Relation hb, eco, scb, psc;  // NOLINT(readability-isolate-declaration)
  Relation sb_apart;           // sequenced before, with an access to another object between or at the end
  Relation sb_apart_hb;
  for (std::uint32_t j = 0; j < count; ++j) {
    const Operation& later = at(j);
    Set sb = 0;
    Set same_object = 0;
    hb[j] = eco[j] = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const Operation& other = at(i);
      const bool is_same = other.object == later.object && other.object != 0;
      sb |= Set{i < j && other.task == later.task} << i;
      hb[j] |= Set{i < j && other.clock[other.task] <= later.clock[other.task]} << i;
      same_object |= Set{is_same} << i;
      eco[j] |= Set{is_same && place[i] < place[j]} << i;
    }
    sb_apart[j] = later.follows_other_object ? sb : predecessors(sb_apart, std::bit_floor(sb));
    sb_apart_hb[j] = predecessors(sb_apart, hb[j]);
    scb[j] = sb | predecessors(sb_apart_hb, std::bit_floor(sb_apart[j])) | (hb[j] & same_object) |
             (later.writes ? eco[j] : 0);
  }
  for (Set left = seq_cst; left != 0; left &= left - 1) {
    const int j = std::countr_zero(left);
    const Set before_fence = (fences >> j & 1) != 0 ? hb[j] : 0;
    const Set sources = scb[j] | predecessors(scb, before_fence);
    psc[j] = sources & seq_cst;
    if (fences != 0)
      psc[j] |= fences & (before_fence | predecessors(hb, sources | predecessors(eco, before_fence)));
  }
  return is_acyclic(psc, seq_cst);
}

}  // namespace contend::checking
