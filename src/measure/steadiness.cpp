#include "measure/steadiness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/units.hpp"

namespace contend {
namespace {

constexpr std::size_t kBatches = 8;
constexpr double kTolerance = 0.04;

double log_rate(const MeasuredWindow& window) {
  if (!window.totals.counts) return 0;
  return static_cast<double>((*window.totals.counts)[Count::wal_bytes]) / to_seconds(window.length);
}

}  // namespace

bool Batches::add(std::uint64_t transactions) {
  marks_.push_back(transactions);
  const std::size_t steps = marks_.size() - 1;
  const bool precise = steps % kBatches == 0 && (margin_ = margin_of(steps / kBatches)) <= 0.01;
  if (steps == 4 * kBatches) {
    for (std::size_t i = 0; i <= steps / 2; ++i) marks_[i] = marks_[2 * i];
    marks_.resize(steps / 2 + 1);
    step_ *= 2;
  }
  return precise;
}

double Batches::share_of_first_half() const {
  const auto all = static_cast<double>(marks_.back() - marks_.front());
  return all > 0 ? static_cast<double>(marks_[marks_.size() / 2] - marks_.front()) / all : 0;
}

double Batches::margin_of(std::size_t steps_in_batch) const {
  constexpr double kStudentT = 2.365;
  const double mean = static_cast<double>(marks_.back() - marks_.front()) / kBatches;
  double squares = 0;
  for (std::size_t i = 0; i < kBatches; ++i) {
    const double deviation =
        static_cast<double>(marks_[(i + 1) * steps_in_batch] - marks_[i * steps_in_batch]) - mean;
    squares += deviation * deviation;
  }
  // Counting whole transactions alone makes batches differ by one.
  const double variance = std::max(0.0, squares / (kBatches - 1) - 0.5) / kBatches;
  return mean > 0 ? kStudentT * std::sqrt(variance) / mean : 1;
}

bool outruns_device(const MeasuredWindow& window, const Pace& pace) {
  const auto bandwidth = static_cast<double>(pace.log_bytes_per_second);
  return bandwidth > 0 && log_rate(window) > bandwidth * (1 + kTolerance);
}

std::string doubt_about(const MeasuredWindow& window, const Pace& pace) {
  if (pace.timer > 0ns && (window.warm_up < pace.timer || window.length < kTimerPeriods * pace.timer)) {
    return fmt::format("it should warm up for one period of its {} timer, and last for {}",
                       format_duration(pace.timer), kTimerPeriods);
  }
  if (outruns_device(window, pace)) {
    return fmt::format("it logged {:.0f} MB/s, and the device writes {:.0f}", log_rate(window) / 1e6,
                       static_cast<double>(pace.log_bytes_per_second) / 1e6);
  }

  // Counting whole transactions alone makes the halves differ by one or two.
  const auto transactions = static_cast<double>(window.totals.transactions);
  const double drift = 2 - 4 * window.share_of_first_half;
  if (std::abs(drift) > kTolerance + 4 / transactions) {
    return fmt::format("its second half was {:.0f}% {} than its first", 100 * std::abs(drift),
                       drift > 0 ? "faster" : "slower");
  }

  if (window.margin > 2 * kTolerance)
    return fmt::format("its throughput swings, and is known only within {:.0f}%", 100 * window.margin);

  // By Little's law, throughput times latency is the number of clients. It is less while some are starving.
  const double served = transactions * to_seconds(window.totals.latency.mean()) / to_seconds(window.length);
  if (!pace.clients_pause && std::abs(served / window.clients - 1) > kTolerance + 1 / transactions)
    return fmt::format("its throughput and latency account for {:.1f} of {} clients", served, window.clients);
  return "";
}

}  // namespace contend
