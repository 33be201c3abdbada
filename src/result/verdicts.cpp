#include "result/verdicts.hpp"

#include <algorithm>
#include <cmath>

namespace contend {

const char* name_of(RatioVerdict verdict) {
  constexpr std::array kNames{"faster", "slower", "within noise", "cannot tell"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::optional<JudgedRatio> judge_ratio(const Point& point, const Point& baseline, bool paired,
                                       std::optional<double> floor, std::size_t tests) {
  const std::optional<Ratio> ratio = ratio_of(point, baseline, paired);
  if (!ratio) return std::nullopt;
  JudgedRatio judged{*ratio, RatioVerdict::cannot_tell, floor};
  judged.is_steady = point.first_unsteady() == nullptr && baseline.first_unsteady() == nullptr;
  if (!ratio->interval) return judged;
  judged.verdict = RatioVerdict::within_noise;
  if (!ratio->differs_by(0)) return judged;
  if (floor && !ratio->differs_by(*floor)) {
    judged.is_decided_by_floor = true;
    if (std::isinf(*floor)) judged.verdict = RatioVerdict::cannot_tell;
  } else if (tests <= 1 || ratio_of(point, baseline, paired, tests)->differs_by(0)) {
    judged.verdict = ratio->value > 1 ? RatioVerdict::faster : RatioVerdict::slower;
  }
  return judged;
}

std::optional<Interval> model_range_of(const Point& point, const Result& result) {
  const std::optional<ModelError>& error = result.provenance.model_error;
  if (!error || !point.tps) return std::nullopt;
  return Interval{*point.tps * error->low, *point.tps * error->high};
}

void apply_model_error(JudgedRatio& ratio, const ModelError& error) {
  if (!(ratio.value > 0)) return;
  const double nearer = std::pow(ratio.value, 1 - error.ratio_overstated);
  // The error of a quotient cannot exceed those of its two throughputs together.
  const double widest = std::max(1.0, error.high / error.low);
  const double further =
      ratio.value * std::clamp(std::pow(ratio.value, error.ratio_understated), 1 / widest, widest);
  Interval& range =
      ratio.model_range.emplace(Interval{std::min(nearer, further) / std::exp(error.ratio_floor),
                                         std::max(nearer, further) * std::exp(error.ratio_floor)});
  const bool is_beyond_noise = !ratio.interval || ratio.differs_by(0);
  if (error.direction_floor && is_beyond_noise && std::abs(std::log(ratio.value)) > *error.direction_floor) {
    range = ratio.value > 1 ? Interval{std::max(1.0, range.low), range.high}
                            : Interval{range.low, std::min(1.0, range.high)};
  } else if (error.direction_floor) {
    range = {std::min(0.999, range.low), std::max(1.001, range.high)};
  }
  if (ratio.is_significant() && ratio.is_within_model_error()) ratio.verdict = RatioVerdict::within_noise;
}

bool is_control(const Point& point) { return point.variants.contains("role"); }

// Two servers of one build differ for as long as they run, because their memory lies in different places,
// and more repeats do not average that out. The floor at a client count is the distance from 1 to the far
// end of a control's interval there, and at least the largest difference that a control showed anywhere.
ResultRatios::ResultRatios(const Result& result)
    : index_(result),
      paired_(result.is_interleaved()),
      has_control_(std::any_of(result.points.begin(), result.points.end(), is_control)),
      model_error_(result.provenance.model_error) {
  for (const std::string& column : result.columns) baselines_[column] = result.baseline_of(column);
  if (!has_control_) return;
  double largest = 0;
  tests_ = 0;  // A result with a control is judged as strictly as `compare` judges it, so that they agree.
  for (const Point& point : result.points) {
    const Point* baseline = baseline_of(point);
    if (baseline == nullptr || !is_repeated(point) || !is_repeated(*baseline)) continue;
    ++tests_;
    const std::optional<Ratio> ratio = is_control(point) ? ratio_of(point, *baseline, paired_) : std::nullopt;
    if (!ratio || !ratio->interval) continue;
    double& floor = floors_[point.clients];
    floor = std::max({floor, ratio->interval->high - 1, 1 - ratio->interval->low});
    largest = std::max(largest, std::abs(ratio->value - 1));
  }
  for (auto& entry : floors_) entry.second = std::max(entry.second, largest);
}

const Point* ResultRatios::baseline_of(const Point& point) const {
  const auto baseline = baselines_.find(point.column);
  return baseline == baselines_.end() ? nullptr : index_.find(baseline->second, point.clients);
}

std::optional<JudgedRatio> ResultRatios::of(const Point& point) const {
  const Point* baseline = baseline_of(point);
  if (baseline == nullptr) return std::nullopt;
  std::optional<JudgedRatio> ratio = judge_ratio(point, *baseline, paired_, floor_at(point.clients), tests_);
  if (ratio && model_error_) apply_model_error(*ratio, *model_error_);
  return ratio;
}

std::optional<double> ResultRatios::floor_at(int clients) const {
  if (!has_control_) return std::nullopt;
  return floors_.contains(clients) ? floors_.at(clients) : HUGE_VAL;
}

}  // namespace contend
