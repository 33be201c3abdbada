#include "result/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "support/names.hpp"

namespace contend {
namespace {

// With fewer runs, trimming would cost more statistical power than an outlier does.
constexpr std::size_t kMinRunsToTrim = 8;

// The extremes of fewer than six runs do not enclose the median with 95% confidence.
constexpr std::size_t kMinRunsForRanks = 6;

struct Location {
  double center;
  double variance;  // of the center
  double freedom;
};

// Summed as differences from the first, so that the mean of equal values is exactly that value.
double mean_of(const std::vector<double>& values) {
  double excess = 0;
  for (const double value : values) excess += value - values.front();
  return values.front() + excess / static_cast<double>(values.size());
}

// The mean without the `cut` least and greatest values; its variance comes from the winsorized sample.
Location trimmed_location(std::vector<double> values, std::size_t cut) {
  std::sort(values.begin(), values.end());
  const auto ends = static_cast<std::ptrdiff_t>(cut);
  const std::vector<double> kept(values.begin() + ends, values.end() - ends);
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const double middle = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - middle) * (value - middle);
  const auto count = static_cast<double>(kept.size());
  return {mean_of(kept), squares / (count * (count - 1)), count - 1};
}

Location robust_location(const std::vector<double>& values) {
  return trimmed_location(values, values.size() < kMinRunsToTrim ? 0 : values.size() / 5);
}

Location difference_of(const Location& a, const Location& b) {
  const double variance = a.variance + b.variance;
  const double spread = a.variance * a.variance / a.freedom + b.variance * b.variance / b.freedom;
  return {a.center - b.center, variance, spread > 0 ? variance * variance / spread : a.freedom + b.freedom};
}

double half_width(const Location& location, double alpha) {
  namespace math = boost::math;
  using InDoubles = math::policies::policy<math::policies::promote_double<false>>;  // the same on every host
  const math::students_t_distribution<double, InDoubles> distribution(location.freedom);
  return math::quantile(math::complement(distribution, alpha / 2)) * std::sqrt(location.variance);
}

Interval from_logarithms(double center, double half, double must_hold) {
  half = std::min(half, 20.0);
  return {std::min(std::exp(center - half), must_hold), std::max(std::exp(center + half), must_hold)};
}

std::vector<double> logarithms(const std::vector<double>& values) {
  std::vector<double> logs;
  for (const double value : values) {
    if (value > 0) logs.push_back(std::log(value));
  }
  return logs;
}

// The sign test's interval for the median, which assumes nothing of the distribution.
Interval rank_interval(const std::vector<double>& sorted) {
  const auto count = static_cast<double>(sorted.size());
  double log_chance = -count * std::log(2.0);  // that exactly `rank` values lie below the median
  double tail = std::exp(log_chance);
  std::size_t rank = 0;
  for (;; ++rank) {
    log_chance += std::log((count - static_cast<double>(rank)) / static_cast<double>(rank + 1));
    tail += std::exp(log_chance);
    if (tail > 0.025) return {sorted[rank], sorted[sorted.size() - 1 - rank]};
  }
}

std::vector<double> paired_log_ratios(const Point& point, const Point& baseline) {
  std::map<int, double> base;
  for (const Run& run : baseline.runs) {
    if (run.tps > 0.0) base[run.repeat] = *run.tps;
  }
  std::vector<double> logs;
  for (const Run& run : point.runs) {
    const auto partner = base.find(run.repeat);
    if (!(run.tps > 0.0) || partner == base.end()) continue;
    logs.push_back(std::log(*run.tps) - std::log(partner->second));
    base.erase(partner);
  }
  return logs;
}

// Short simulated runs can agree exactly, but they cannot show a difference of less than one transaction.
double counting_resolution(const Point& point) {
  std::uint64_t transactions = 0;
  for (const Run& run : point.runs) transactions = std::max(transactions, run.transactions);
  return transactions == 0 ? 1e-9 : 1 / static_cast<double>(transactions);
}

Metrics combine_metrics(const std::vector<Run>& runs, const DetailGroup& group) {
  std::map<std::string_view, std::vector<double>> samples;
  for (const Run& run : runs) {
    if (!run.tps) continue;
    for (const auto& [name, value] : run.details.*group.metrics) {
      std::vector<double>& sample = samples[name];
      if (value) sample.push_back(*value);
    }
  }
  Metrics combined;
  for (const auto& [name, sample] : samples) {
    const bool latency = group.metrics == &Details::latency_ms;
    const Stat stat = !latency ? Stat::mean : name == "max" ? Stat::best : Stat::median;
    combined.emplace(name, sample.empty() ? std::nullopt : std::optional(estimate(sample, stat)));
  }
  return combined;
}

}  // namespace

Stat parse_stat(std::string_view name) {
  return static_cast<Stat>(choose_name("statistic", name, {"median", "mean", "best", "second-best"}));
}

std::vector<double> throughputs_of(const std::vector<Run>& runs) {
  std::vector<double> values;
  for (const Run& run : runs) {
    if (run.tps) values.push_back(*run.tps);
  }
  return values;
}

bool is_repeated(const Point& point) { return point.tps && throughputs_of(point.runs).size() >= 2; }

double estimate(std::vector<double> values, Stat stat) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  if (stat == Stat::mean) return mean_of(values);
  if (stat == Stat::median) return std::midpoint(values[(count - 1) / 2], values[count / 2]);
  return values[stat == Stat::second_best && count > 1 ? count - 2 : count - 1];
}

std::optional<Interval> confidence_interval(std::vector<double> values, Stat stat) {
  if (values.size() < 2) return std::nullopt;
  std::sort(values.begin(), values.end());
  const double value = estimate(values, stat);
  if (stat == Stat::mean || values.front() <= 0) {
    const Location location = trimmed_location(values, 0);
    const double half = half_width(location, 0.05);
    return Interval{std::clamp(location.center - half, 0.0, value), std::max(location.center + half, value)};
  }
  if (values.size() >= kMinRunsForRanks) {
    const Interval ranks = rank_interval(values);
    return Interval{ranks.low, std::max(ranks.high, value)};
  }
  const Location location = robust_location(logarithms(values));
  return from_logarithms(location.center, half_width(location, 0.05), value);
}

void summarize(Point& point, Stat stat) {
  const std::vector<double> values = throughputs_of(point.runs);
  point.tps = values.empty() ? std::nullopt : std::optional(estimate(values, stat));
  point.interval = confidence_interval(values, stat);
  for (const DetailGroup& group : kDetailGroups)
    point.details.*group.metrics = combine_metrics(point.runs, group);
}

std::optional<double> throughput_at(const Result& result, const std::string& column, int clients) {
  const Point* point = result.find(column, clients);
  return point == nullptr ? std::nullopt : point->tps;
}

std::optional<double> metric(const Metrics& metrics, const std::string& name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? std::nullopt : found->second;
}

std::optional<Mean> robust_mean(const std::vector<double>& values) {
  if (values.size() < 2) return std::nullopt;
  const Location location = robust_location(values);
  const double half = half_width(location, 0.05);
  return Mean{location.center, {location.center - half, location.center + half}};
}

std::optional<Ratio> ratio_of(const Point& point, const Point& baseline, bool paired, std::size_t tests) {
  if (!point.tps || !(baseline.tps > 0.0) || !std::isfinite(*point.tps / *baseline.tps)) return std::nullopt;
  Ratio ratio{*point.tps / *baseline.tps};
  const std::vector<double> pairs = paired ? paired_log_ratios(point, baseline) : std::vector<double>();
  const std::vector<double> ours = logarithms(throughputs_of(point.runs));
  const std::vector<double> theirs = logarithms(throughputs_of(baseline.runs));
  if (ours.size() < 2 || theirs.size() < 2) return ratio;
  ratio.paired = pairs.size() >= 2;
  const Location location =
      ratio.paired ? robust_location(pairs) : difference_of(robust_location(ours), robust_location(theirs));
  const double alpha = 0.05 / static_cast<double>(std::max<std::size_t>(tests, 1));
  const double half =
      std::max({half_width(location, alpha), counting_resolution(point), counting_resolution(baseline)});
  // The ratio is the quotient of the two throughputs that are printed, so the interval is widened to hold it.
  ratio.interval = from_logarithms(location.center, half, ratio.value);
  return ratio;
}

}  // namespace contend
