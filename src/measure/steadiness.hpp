// The tests by which a simulated run decides that it has reached its steady state.
#pragma once

#include <string>
#include <vector>

#include "engine/common/trial.hpp"

namespace contend {

// The slow processes that a run has to outlast. Zero stands for none.
struct Pace {
  Duration timer{};  // the longest interval at which background work starts
  bool writes_log = false;
  std::uint64_t log_bytes_per_second = 0;
  bool clients_pause = false;  // between transactions, so that Little's law says nothing of their number
};

// A steady window spans at least this many periods of the timer.
inline constexpr int kTimerPeriods = 4;

// The count of transactions at equal steps of time.
class Batches {
 public:
  static constexpr int kCount = 8;

  Batches(std::uint64_t start, Duration first_step) : step_(first_step), marks_{start} {}

  Duration step() const { return step_; }

  // Returns whether the batches agree closely enough to know their mean within 1%.
  bool add(std::uint64_t transactions);

  bool has_halves() const { return marks_.size() % 2 == 1; }

  // How much faster the second half was than the first, as a share of their mean.
  double drift() const;

  // Whether the halves differ by more than the tolerance, and by more than the batches' scatter explains.
  bool drifts() const;

  // Half of the 95% interval of the batches' mean, as a share of it. It is 0 until there are enough batches.
  double margin() const { return margin_; }
  bool swings() const;

 private:
  void summarize(std::size_t steps_in_batch);

  Duration step_;
  std::vector<std::uint64_t> marks_;
  double margin_ = 0;
  double scatter_ = 0;  // the standard deviation of a batch, without any slow trend, as a share of the mean
};

struct MeasuredWindow {
  TrialTotals totals;
  Duration warm_up;
  Duration length;
  const Batches* batches;  // null if it was not divided into any
  int clients;
};

// Whether more was logged than the device can write, which lasts only until the WAL buffers are full.
bool outruns_device(const MeasuredWindow& window, const Pace& pace);

// Why the window does not show a steady state, as a clause. It is empty if the window passes every test.
std::string doubt_about(const MeasuredWindow& window, const Pace& pace);

}  // namespace contend
