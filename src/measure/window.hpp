// What a run has measured, kept in slices of equal length. A simulated run can therefore lengthen its window,
// give up the start of it, or divide it among repeats, without simulating anything twice.
#pragma once

#include <map>
#include <vector>

#include "engine/common/trial.hpp"
#include "result/result.hpp"

namespace contend {

// What happened in a stretch of a run.
struct Slice {
  Duration start{};  // since the run began
  Duration length{};
  TrialTotals totals;
  std::map<std::string, std::uint64_t> events;  // of the machine

  void append(const Slice& next);
};

// The run that measured `slice`, which must hold a transaction.
Run run_of(const Slice& slice);

class Window {
 public:
  explicit Window(Duration step) : step_(step) {}

  // The length of the next slice. It doubles whenever the slices have become many and are joined in pairs.
  Duration step() const { return step_; }
  void add(Slice slice);
  void drop_first_half();

  std::size_t size() const { return slices_.size(); }
  Duration length() const { return step_ * std::ssize(slices_); }

  // The number of transactions in each slice.
  std::vector<std::uint64_t> transactions() const;

  // Consecutive parts whose lengths differ by at most one slice. `parts` must not exceed size().
  std::vector<Slice> divided(std::size_t parts) const;
  Slice whole() const { return divided(1).front(); }

 private:
  Duration step_;
  std::vector<Slice> slices_;
};

}  // namespace contend
