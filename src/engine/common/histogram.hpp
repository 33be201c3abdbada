// A fixed-size histogram of durations. Above 16 ns, a bucket's width is at most 1/16 of its lower bound.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "support/duration.hpp"

namespace contend {

class Histogram {
 public:
  void add(Duration duration) {
    ++buckets_[bucket_of(std::min(static_cast<std::uint64_t>(std::max(duration, 0ns).count()), kLongest))];
    ++count_;
    total_ += static_cast<double>(duration.count());
    longest_ = std::max(longest_, duration);
  }

  void merge(const Histogram& other) {
    for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
    count_ += other.count_;
    total_ += other.total_;
    longest_ = std::max(longest_, other.longest_);
  }

  std::uint64_t count() const { return count_; }
  Duration longest() const { return longest_; }
  double total_seconds() const { return total_ * 1e-9; }
  Duration mean() const {
    return Duration(count_ == 0 ? 0 : static_cast<std::int64_t>(total_ / static_cast<double>(count_)));
  }

  // Returns the quantile for a `share` between 0 and 1, interpolated inside its bucket.
  Duration quantile(double share) const {
    double left = share * static_cast<double>(count_);
    for (std::size_t i = 0; i < buckets_.size(); ++i) {
      const auto here = static_cast<double>(buckets_[i]);
      if (here > 0 && left <= here) {
        const auto width = static_cast<double>(start_of(i + 1) - start_of(i));
        return std::min(longest_, Duration(start_of(i) + static_cast<std::uint64_t>(width * left / here)));
      }
      left -= here;
    }
    return longest_;
  }

 private:
  static constexpr int kFineBits = 4;
  static constexpr std::size_t kFine = 1 << kFineBits;
  static constexpr int kBits = 40;  // 18 minutes
  static constexpr std::uint64_t kLongest = (std::uint64_t{1} << kBits) - 1;

  static std::size_t bucket_of(std::uint64_t ns) {
    const int shift = std::max(0, static_cast<int>(std::bit_width(ns)) - kFineBits - 1);
    return shift * kFine + (ns >> shift);
  }

  static std::uint64_t start_of(std::size_t bucket) {
    const std::size_t shift = bucket < 2 * kFine ? 0 : bucket / kFine - 1;
    return (bucket - shift * kFine) << shift;
  }

  std::uint64_t count_ = 0;
  double total_ = 0;
  Duration longest_{};
  std::array<std::uint64_t, (kBits - kFineBits + 1) * kFine> buckets_{};
};

}  // namespace contend
