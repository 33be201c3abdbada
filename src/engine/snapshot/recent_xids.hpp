// A set of XIDs shortly before some xmax, at one bit each.
//
// When n backends write at once, their snapshots list n² XIDs in all, which is 2 GB for 15,000 backends. On a
// simulated machine, where a backend's private memory costs no time, a snapshot uses this set instead.
#pragma once

#include <span>

#include "engine/common/ids.hpp"

namespace contend {

class RecentXids {
 public:
  // Only as much of the storage is touched as the oldest XID needs. Without storage, the set accepts nothing.
  void keep_in(std::span<std::uint32_t> storage) { words_ = storage; }

  void clear(Xid xmax) {
    xmax_ = xmax;
    used_ = 0;
  }

  // Returns false if the XID is too old for the storage.
  bool add(Xid xid) {
    const std::uint32_t age = age_of(xid);
    if (age / kBits >= words_.size()) return false;
    while (used_ <= age / kBits) words_[used_++] = 0;
    words_[age / kBits] |= 1U << age % kBits;
    return true;
  }

  bool contains(Xid xid) const {
    const std::uint32_t age = age_of(xid);
    return age / kBits < used_ && (words_[age / kBits] >> age % kBits & 1) != 0;
  }

  // Writes the members from `out` on, and returns their end.
  Xid* copy_to(Xid* out) const {
    for (std::uint32_t age = 0; age < used_ * kBits; ++age) {
      if (const Xid xid{number_of(xmax_) - age}; contains(xid)) *out++ = xid;
    }
    return out;
  }

 private:
  static constexpr std::uint32_t kBits = 32;

  std::uint32_t age_of(Xid xid) const { return number_of(xmax_) - number_of(xid); }

  std::span<std::uint32_t> words_;
  std::uint32_t used_ = 0;
  Xid xmax_ = Xid::none;
};

}  // namespace contend
