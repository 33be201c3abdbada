#include "measure/steadiness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/units.hpp"

namespace contend {
namespace {

constexpr std::size_t kBatches = Batches::kCount;
constexpr double kTolerance = 0.04;

double log_rate(const MeasuredWindow& window) {
  if (!window.totals.counts) return 0;
  return static_cast<double>((*window.totals.counts)[Count::wal_bytes]) / to_seconds(window.length);
}

}  // namespace

bool Batches::add(std::uint64_t transactions) {
  marks_.push_back(transactions);
  const std::size_t steps = marks_.size() - 1;
  if (steps % kBatches == 0) summarize(steps / kBatches);
  const bool precise = steps % kBatches == 0 && margin_ <= 0.01;
  if (steps == 4 * kBatches) {
    for (std::size_t i = 0; i <= steps / 2; ++i) marks_[i] = marks_[2 * i];
    marks_.resize(steps / 2 + 1);
    step_ *= 2;
  }
  return precise;
}

double Batches::drift() const {
  const auto all = static_cast<double>(marks_.back() - marks_.front());
  return all > 0 ? 2 - 4 * static_cast<double>(marks_[marks_.size() / 2] - marks_.front()) / all : 0;
}

bool Batches::drifts() const {
  // Counting whole transactions alone makes the halves differ by one or two.
  const double rounding = 4 / std::max(1.0, static_cast<double>(marks_.back() - marks_.front()));
  const double standard_error = scatter_ * std::sqrt(4.0 / kBatches);
  return std::abs(drift()) > std::max(kTolerance, 2 * standard_error) + rounding;
}

bool Batches::swings() const { return margin_ > 2 * kTolerance; }

// The scatter comes from the differences between neighbours, which a trend hardly enlarges.
void Batches::summarize(std::size_t steps_in_batch) {
  constexpr double kStudentT = 2.365;
  const auto batch = [&](std::size_t i) {
    return static_cast<double>(marks_[(i + 1) * steps_in_batch] - marks_[i * steps_in_batch]);
  };
  const double mean = static_cast<double>(marks_.back() - marks_.front()) / kBatches;
  double squares = 0;
  double squared_steps = 0;
  for (std::size_t i = 0; i < kBatches; ++i) {
    squares += (batch(i) - mean) * (batch(i) - mean);
    if (i > 0) squared_steps += (batch(i) - batch(i - 1)) * (batch(i) - batch(i - 1));
  }
  // Counting whole transactions alone makes batches differ by one.
  const double variance = std::max(0.0, squares / (kBatches - 1) - 0.5) / kBatches;
  margin_ = mean > 0 ? kStudentT * std::sqrt(variance) / mean : 1;
  scatter_ = mean > 0 ? std::sqrt(squared_steps / (2 * (kBatches - 1))) / mean : 0;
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

  const Batches* batches = window.batches;
  if (batches != nullptr && batches->drifts()) {
    return fmt::format("its second half was {:.0f}% {} than its first", 100 * std::abs(batches->drift()),
                       batches->drift() > 0 ? "faster" : "slower");
  }
  if (batches != nullptr && batches->swings())
    return fmt::format("its throughput swings, and is known only within {:.0f}%", 100 * batches->margin());

  // By Little's law, throughput times latency is the number of clients. It is less while some are starving.
  const auto transactions = static_cast<double>(window.totals.transactions);
  const double served = transactions * to_seconds(window.totals.latency.mean()) / to_seconds(window.length);
  if (!pace.clients_pause && std::abs(served / window.clients - 1) > kTolerance + 1 / transactions)
    return fmt::format("its throughput and latency account for {:.1f} of {} clients", served, window.clients);
  return "";
}

}  // namespace contend
