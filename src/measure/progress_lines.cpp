#include "measure/progress_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/units.hpp"

namespace contend {

ProgressLines::ProgressLines(const Trial& trial, Duration interval)
    : trial_(trial),
      interval_(interval),
      due_(interval),
      transactions_(trial.transactions()),
      sums_(trial.latency_sums()) {}

void ProgressLines::print(Duration now) {
  const std::uint64_t transactions_before = std::exchange(transactions_, trial_.transactions());
  const LatencySums before = std::exchange(sums_, trial_.latency_sums());
  const auto count = static_cast<double>(transactions_ - transactions_before);
  const double mean = count > 0 ? (sums_.ms - before.ms) / count : 0;
  const double variance = count > 0 ? (sums_.squared_ms - before.squared_ms) / count - mean * mean : 0;
  fmt::print(stderr, "progress: {:.{}f} s, {:.1f} tps, lat {:.3f} ms stddev {:.3f}\n", to_seconds(due_),
             interval_ % 100ms == 0ns ? 1 : 3, count / to_seconds(now - printed_at_), mean,
             std::sqrt(std::max(0.0, variance)));
  printed_at_ = now;
  due_ += interval_;
}

}  // namespace contend
