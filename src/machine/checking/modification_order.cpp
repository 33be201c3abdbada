#include "machine/checking/modification_order.hpp"

#include <utility>

namespace contend::checking {
namespace {

// Exchanges the bits of `mask` with those that lie `shift` places above them.
std::uint64_t exchange_bits(std::uint64_t bits, std::uint64_t mask, int shift) {
  const std::uint64_t differing = (bits ^ bits >> shift) & mask;
  return bits ^ differing ^ differing << shift;
}

}  // namespace

Bits ModificationOrder::before_any(Bits ages) const {
  Bits earlier = 0;
  for (; ages != 0; ages &= ages - 1) earlier |= before(std::countr_zero(ages));
  return earlier;
}

Bits ModificationOrder::whole_chains(Bits ages) const {
  for (Bits known = 0; known != ages;) {
    known = ages;
    ages |= (ages & chained_) << 1 | (ages >> 1 & chained_);
  }
  return ages;
}

void ModificationOrder::raise(int age, int new_age) {
  while (age-- > new_age) {
    std::swap(stores_[slot_of(age)], stores_[slot_of(age + 1)]);
    before_ = exchange_bits(exchange_bits(before_, std::uint64_t{0xFF} << 8 * age, 8), kEachRow << age, 1);
    chained_ = static_cast<Bits>(exchange_bits(chained_, only(age), 1));
  }
}

int ModificationOrder::constrain(int age, Bits earlier) {
  if ((earlier & ~before(age) & ~only(age)) == 0) return age;
  const Bits own = whole_chains(only(age));
  earlier = whole_chains(earlier) & ~own;
  earlier |= before_any(earlier);
  Bits later = own;
  for (int other = 0; other < size_; ++other) {
    if ((before(other) & own) != 0) later |= only(other);
    if ((later & only(other)) != 0) before_ |= std::uint64_t{earlier} << 8 * other;
  }
  // Whatever must follow the store moves up with it, to just above the newest of `earlier`.
  int new_age = age;
  for (int place = std::countr_zero(earlier); later != 0; later &= later - 1) {
    const int moving = std::countr_zero(later);
    if (moving < place) continue;
    if (moving == age) new_age = place;
    raise(moving, place++);
  }
  return new_age;
}

Store* ModificationOrder::append(Store& store, Bits earlier) {
  if (is_decided() && (earlier & 1) != 0) {
    earlier = 0xFF;
  } else {
    earlier = whole_chains(earlier);
    earlier |= before_any(earlier);
  }
  Store* dropped = std::exchange(stores_[--newest_ % kKept], &store);
  size_ = std::min(size_ + 1, kKept);
  before_ = (before_ & 0x7F * kEachRow) << 9 | (earlier << 1 & 0xFF);
  chained_ = chained_ << 1 & 0x7F;
  // The oldest store that is kept stands for all the dropped ones, so it stays the oldest.
  if (!is_decided()) before_ |= whole_chains(only(kKept - 1)) * kEachRow & kTotalOrder;
  return dropped;
}

Store* ModificationOrder::chain(Store& store, int age) {
  Store* dropped = append(store, only(age));
  for (int newer = 1; newer <= age; ++newer) {
    if ((before(newer) & only(age + 1)) != 0) before_ |= std::uint64_t{1} << (8 * newer + newer - 1);
    raise(newer, newer - 1);
  }
  chained_ |= only(age);
  return dropped;
}

}  // namespace contend::checking
