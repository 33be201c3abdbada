// From runs to figures, and how far to trust them.
//
// Noise on a real host is multiplicative, drifts, and has outliers. So intervals are taken on logarithms,
// interleaved runs are compared in pairs, which cancels the drift, and from eight runs on a fifth is trimmed
// from each end (Tukey and McLaughlin's interval for pairs, Yuen's for separate samples).
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "result/result.hpp"

namespace contend {

enum class Stat { median, mean, best, second_best };

// median, mean, best or second-best. Throws InputError.
Stat parse_stat(std::string_view name);

// Of the runs that have one.
std::vector<double> figures_of(const std::vector<Run>& runs);

// `figures` is not empty. The second best of one figure is that figure.
double estimate(std::vector<double> figures, Stat stat);

// 95%, and always around the estimate. One figure gives none.
std::optional<Interval> confidence_interval(std::vector<double> figures, Stat stat);

// Sets the point's figure, interval and details from those of its runs that have a figure.
void summarize(Point& point, Stat stat);

inline std::optional<double> quotient(std::optional<double> above, std::optional<double> below) {
  return above && below ? std::optional(*above / *below) : std::nullopt;
}

std::optional<double> throughput_at(const Result& result, const std::string& column, int clients);

struct Mean {
  double value;
  Interval interval;  // 95%
};

// Of values of any sign, such as slopes, trimmed as above. Fewer than two give none.
std::optional<Mean> robust_mean(const std::vector<double>& values);

struct Ratio {
  double value;                      // the quotient of the two points' figures
  std::optional<Interval> interval;  // holds `value`; empty with fewer than two runs a side
  bool paired = false;

  bool is_significant() const { return interval && (interval->low > 1 || interval->high < 1); }
};

// Empty unless both points have a figure. The interval misses the true ratio with chance `alpha` at most.
std::optional<Ratio> ratio_of(const Point& point, const Point& baseline, bool paired, double alpha = 0.05);

}  // namespace contend
