// How often each random branch of the workloads was taken. A run that has seldom taken one is not steady.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "machine/control.hpp"

namespace contend {

class BranchCounts {
 public:
  // Native clients count only up to 1, because they would otherwise keep writing the same cache lines.
  explicit BranchCounts(bool is_counting) : is_counting_(is_counting) {}

  // Returns the new branch's number.
  std::size_t add(std::string name) {
    names_.push_back(std::move(name));
    counts_.emplace_back();
    return counts_.size() - 1;
  }

  void take(std::size_t number) const {
    Gauge<std::uint64_t>& count = counts_[number];
    if (is_counting_ || count.get() == 0) count.set(count.get() + 1);
  }

  void clear() const {
    for (Gauge<std::uint64_t>& count : counts_) count.set(0);
  }

  const std::string& name(std::size_t number) const { return names_.at(number); }

  std::vector<std::uint64_t> counts() const {
    std::vector<std::uint64_t> values;
    for (const Gauge<std::uint64_t>& count : counts_) values.push_back(count.get());
    return values;
  }

 private:
  bool is_counting_;
  std::vector<std::string> names_;
  mutable std::deque<Gauge<std::uint64_t>> counts_;  // Workloads are constant while they run.
};

}  // namespace contend
