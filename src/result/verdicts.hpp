// Whether a column is faster or slower than its baseline. Every output takes its verdicts from here.
#pragma once

#include "result/statistics.hpp"

namespace contend {

enum class RatioVerdict { faster, slower, within_noise, cannot_tell };

const char* name_of(RatioVerdict verdict);

struct JudgedRatio : Ratio {
  RatioVerdict verdict = RatioVerdict::cannot_tell;

  // The control's floor at this client count. It is infinite if the control has too few runs to give one.
  std::optional<double> floor;

  // True if the interval excludes 1, so that only the floor keeps this from being called a difference.
  bool is_decided_by_floor = false;

  // Where the ratio would lie on the real machine, if this one is simulated.
  std::optional<Interval> model_range{};

  // False if a simulated run on either side of the ratio did not settle.
  bool is_steady = true;

  bool is_within_model_error() const { return model_range && model_range->low < 1 && 1 < model_range->high; }
  bool is_significant() const { return verdict == RatioVerdict::faster || verdict == RatioVerdict::slower; }
};

// `floor` is as in JudgedRatio. A difference counts only if the whole interval lies beyond the floor, and if
// it still excludes 1 after Bonferroni's correction for `tests` ratios. The interval is not corrected.
std::optional<JudgedRatio> judge_ratio(const Point& point, const Point& baseline, bool paired,
                                       std::optional<double> floor, std::size_t tests);

// Where the throughput would lie on the real machine, if the point is simulated.
std::optional<Interval> model_range_of(const Point& point, const Result& result);

// Gives a simulated ratio its model range. The model tells the direction of a difference better than its
// size, so the range reaches across 1 only where the direction is in doubt. The ratio is then not called a
// difference.
void apply_model_error(JudgedRatio& ratio, const ModelError& error);

// Whether the point belongs to the column of `pg --control`, which runs the baseline's build a second time.
bool is_control(const Point& point);

// The ratios of one result, which must outlive this.
class ResultRatios {
 public:
  explicit ResultRatios(const Result& result);

  const Point* find(const std::string& column, int clients) const { return index_.find(column, clients); }
  const Point* baseline_of(const Point& point) const;

  // The point's ratio to its baseline, if it has a baseline and both have a throughput.
  std::optional<JudgedRatio> of(const Point& point) const;

  bool has_control() const { return has_control_; }

  // By client count: the fraction by which a build may differ from itself.
  const std::map<int, double>& floors() const { return floors_; }

  // As in JudgedRatio. It is empty if the result has no control.
  std::optional<double> floor_at(int clients) const;

 private:
  const PointIndex index_;
  const bool paired_;
  const bool has_control_;
  const std::optional<ModelError> model_error_;
  Choices baselines_;
  std::map<int, double> floors_;
  std::size_t tests_ = 1;
};

}  // namespace contend
