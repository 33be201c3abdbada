// Finds the plain accesses that have to be put in the order of time.
//
// The simulator lets a task run ahead through plain accesses, because a lock normally orders them. Where none
// does, each task would keep the cache line for a whole turn, and pay for one transfer in place of hundreds.
// So a plain access is treated as a relaxed atomic one, which is the same instruction on a real machine, from
// the time that one of these holds:
//
//  1. Its word has been written atomically. This finds the store that releases a spinlock.
//  2. A task has read a word of its cache line that another wrote and had not yet released. This finds a
//  spin.
//  3. Accesses to its cache line have kept conflicting with plain ones that other tasks had already made at a
//     later time. This finds false sharing.
//
// Ordering every plain access would also be right, but would cost a switch of fibers for most of them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "machine/arena.hpp"
#include "support/duration.hpp"

namespace contend::instrument {

inline std::size_t offset_in_line(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kLineSize;
}

// Each cache line has one.
class PlainSharing {
 public:
  bool orders(const void* address) const {
    return overlap_ns_ == kEnoughOverlapNs || (atomic_words_ & bit_of(address)) != 0;
  }

  // ---- Rule 1

  void note_atomic_write(const void* address) { atomic_words_ |= bit_of(address); }

  // ---- Rule 2. `releases` is the number of atomic writes that the writer has made so far.

  // The task whose plain write to this address was the line's last, or -1.
  int writer_of(const void* address) const {
    return offset_in_line(address) == written_offset_ ? writer_ - 1 : -1;
  }
  bool is_released(std::uint32_t releases) const { return releases != releases_at_write_; }
  void order_all() { overlap_ns_ = kEnoughOverlapNs; }

  // ---- Rule 3

  bool may_conflict(int task, bool writes) const {
    const std::uint16_t other = writes ? user_ : writer_;
    return other != 0 && other != task + 1 && overlap_ns_ != kEnoughOverlapNs;
  }

  // For an access of any kind that may conflict.
  void note_conflict(bool writes, Duration now) {
    const auto lead = static_cast<std::int32_t>((writes ? used_at_ : written_at_) - wrapped(now));
    const int overlap = lead < kMaxLeadNs ? std::max(lead, 0) : 0;
    overlap_ns_ =
        static_cast<std::uint16_t>(std::clamp(overlap_ns_ + overlap - kForgivenNs, 0, kEnoughOverlapNs));
    (writes ? user_ : writer_) = 0;
  }

  // ---- For each plain access that is not ordered. A write calls both.

  void note_use(int task, Duration now) {
    user_ = static_cast<std::uint16_t>(task + 1);
    used_at_ = wrapped(now);
  }

  void note_write(const void* address, std::uint32_t releases) {
    writer_ = user_;
    written_at_ = used_at_;
    written_offset_ = static_cast<std::uint8_t>(offset_in_line(address));
    releases_at_write_ = releases;
  }

 private:
  // Data under a lock overlaps now and then too, since a lock that is seldom wanted is ordered only loosely.
  // So each conflict is forgiven about the time of one transfer.
  static constexpr int kForgivenNs = 100;
  static constexpr int kEnoughOverlapNs = 10'000;
  // No task runs this far ahead, so such a time is an old one that has wrapped around.
  static constexpr int kMaxLeadNs = 1'000'000;

  static std::uint16_t bit_of(const void* address) {
    return static_cast<std::uint16_t>(1U << offset_in_line(address) / sizeof(std::uint32_t));
  }
  static std::uint32_t wrapped(Duration time) { return static_cast<std::uint32_t>(time.count()); }

  // The last plain access and the last plain write. A task is stored plus 1, so that 0 is none.
  std::uint32_t used_at_ = 0;
  std::uint32_t written_at_ = 0;
  std::uint32_t releases_at_write_ = 0;
  std::uint16_t user_ = 0;
  std::uint16_t writer_ = 0;
  std::uint8_t written_offset_ = 0;

  std::uint16_t overlap_ns_ = 0;
  std::uint16_t atomic_words_ = 0;
};

}  // namespace contend::instrument
