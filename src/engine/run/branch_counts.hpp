// How often each random branch of the workloads was taken. A run that has seldom taken one is not steady.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace contend {

class BranchCounts {
 public:
  // Native clients must not count, because they would share these cache lines.
  explicit BranchCounts(bool is_counting) : is_counting_(is_counting) {}

  // Returns the new branch's number.
  std::size_t add(std::string name) {
    names_.push_back(std::move(name));
    counts_.push_back(0);
    return counts_.size() - 1;
  }

  void take(std::size_t number) const {
    if (is_counting_) ++counts_[number];
  }

  void clear() const { std::ranges::fill(counts_, 0); }

  const std::string& name(std::size_t number) const { return names_.at(number); }
  const std::vector<std::uint64_t>& counts() const { return counts_; }

 private:
  bool is_counting_;
  std::vector<std::string> names_;
  mutable std::vector<std::uint64_t> counts_;  // Workloads are constant while they run.
};

}  // namespace contend
