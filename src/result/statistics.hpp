// Estimates and confidence intervals from runs.
//
// Noise on a real host is multiplicative, drifts, and has outliers. So intervals are taken on logarithms,
// interleaved runs are compared in pairs, which cancels the drift, and from eight runs on a fifth is trimmed
// from each end (Tukey and McLaughlin's interval for pairs, Yuen's for separate samples).
#pragma once

#include "result/result.hpp"

namespace contend {

enum class Stat { median, mean, best, second_best };

// Accepts median, mean, best or second-best. Throws InputError.
Stat parse_stat(std::string_view name);

// The throughputs of the runs that succeeded.
std::vector<double> throughputs_of(const std::vector<Run>& runs);

// Whether the point has a throughput and at least two runs behind it.
bool is_repeated(const Point& point);

// `values` must not be empty. The second best of one value is that value.
double estimate(std::vector<double> values, Stat stat);

// The 95% interval, widened if need be to hold the estimate. One value gives none.
std::optional<Interval> confidence_interval(std::vector<double> values, Stat stat);

// Sets the point's throughput, interval and details from its successful runs.
void summarize(Point& point, Stat stat);

inline std::optional<double> quotient(std::optional<double> above, std::optional<double> below) {
  return above && below ? std::optional(*above / *below) : std::nullopt;
}

std::optional<double> throughput_at(const Result& result, const std::string& column, int clients);
std::optional<double> metric(const Metrics& metrics, const std::string& name);

struct Mean {
  double value;
  Interval interval;  // 95%
};

// The trimmed mean of values of any sign, such as slopes. Fewer than two values give none.
std::optional<Mean> robust_mean(const std::vector<double>& values);

struct Ratio {
  double value;                      // the quotient of the two points' throughputs
  std::optional<Interval> interval;  // holds `value`; empty with fewer than two runs a side
  bool paired = false;

  // Whether the whole interval is further than `margin` from 1.
  bool differs_by(double margin) const {
    return interval && (interval->low > 1 + margin || interval->high < 1 - margin);
  }
};

// Empty unless both points have a throughput. The intervals of `tests` such ratios all hold together with 95%
// confidence (Bonferroni's correction).
std::optional<Ratio> ratio_of(const Point& point, const Point& baseline, bool paired, std::size_t tests = 1);

}  // namespace contend
