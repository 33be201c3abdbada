#include "measure/steadiness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr double kTolerance = 0.04;

// Halves may differ by this many standard errors. A growing window is tested often, and swings last for
// several batches, so two would give many false alarms.
constexpr double kDriftErrors = 3;

// A steady window spans this many periods of the timer.
constexpr int kTimerPeriods = 4;

// It holds this many transactions for each client.
constexpr std::uint64_t kMinTurns = 2;

// It holds each branch of the workload this often. One that is rarer may cost any share of the time.
constexpr std::uint64_t kMinDraws = 30;

std::optional<Doubt> doubt_about_pace(const Slice& window, const Pace& pace) {
  if (pace.timer > 0ns && (window.start < pace.timer || window.length < kTimerPeriods * pace.timer)) {
    return Doubt{Doubt::Kind::uncertain,
                 fmt::format("it should warm up for one period of its {} timer, and last for {}",
                             format_duration(pace.timer), kTimerPeriods)};
  }
  // More can be logged than the device writes, but only until the WAL buffers are full.
  const auto bandwidth = static_cast<double>(pace.log_bytes_per_second);
  const double logged = static_cast<double>(window.totals.counts.value_or(Counts())[Count::wal_bytes]) /
                        to_seconds(window.length);
  if (bandwidth == 0 || logged <= bandwidth * (1 + kTolerance)) return std::nullopt;
  return Doubt{Doubt::Kind::slow_process, fmt::format("it logged {:.0f} MB/s, and the device writes {:.0f}",
                                                      logged / 1e6, bandwidth / 1e6)};
}

std::optional<Doubt> doubt_about_draws(const TrialTotals& totals, const Trial& trial, std::uint64_t least) {
  const auto rarest = std::ranges::min_element(totals.draws);
  if (rarest == totals.draws.end() || *rarest >= least) return std::nullopt;
  return Doubt{Doubt::Kind::uncertain,
               fmt::format("{} was {} in {}", trial.branch_name(rarest - totals.draws.begin()),
                           *rarest == 0 ? "never taken" : "taken only " + counted(*rarest, "time"),
                           counted(totals.transactions, "transaction"))};
}

std::optional<Doubt> doubt_about_batches(const Batches& batches) {
  if (batches.drifts()) {
    return Doubt{Doubt::Kind::changing,
                 fmt::format("its second half was {:.0f}% {} than its first", 100 * std::abs(batches.drift()),
                             batches.drift() > 0 ? "faster" : "slower")};
  }
  if (!batches.swings()) return std::nullopt;
  return Doubt{Doubt::Kind::uncertain, fmt::format("its throughput swings, and is known only within {:.0f}%",
                                                   100 * batches.margin())};
}

// By Little's law, throughput times latency is the number of clients. It is less while some are starving.
std::optional<Doubt> doubt_about_clients(const Slice& window, int clients) {
  const double served = window.totals.latency.total_seconds() / to_seconds(window.length);
  const double rounding = 1 / static_cast<double>(window.totals.transactions);
  if (clients == 1 || std::abs(served / clients - 1) <= kTolerance + rounding) return std::nullopt;
  return Doubt{Doubt::Kind::uncertain,
               fmt::format("its throughput and latency account for {:.1f} of {} clients", served, clients)};
}

}  // namespace

Batches::Batches(std::span<const std::uint64_t> steps) {
  constexpr double kStudentT = 2.365;  // for kMinCount batches
  const std::size_t width = steps.size() / kMinCount;
  std::vector<double> batches;
  for (steps = steps.subspan(steps.size() % width); !steps.empty(); steps = steps.subspan(width))
    batches.push_back(static_cast<double>(std::reduce(steps.begin(), steps.begin() + width)));
  const auto count = static_cast<double>(batches.size());
  const double all = std::accumulate(batches.begin(), batches.end(), 0.0);
  if (all == 0) return;

  const double mean = all / count;
  double squares = 0;
  double squared_steps = 0;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    squares += (batches[i] - mean) * (batches[i] - mean);
    if (i > 0) squared_steps += (batches[i] - batches[i - 1]) * (batches[i] - batches[i - 1]);
  }
  // Counting whole transactions alone makes batches differ by one, and halves by one or two.
  margin_ = kStudentT * std::sqrt(std::max(0.0, squares / (count - 1) - 0.5) / count) / mean;
  rounding_ = 4 / all;

  const std::ptrdiff_t half = std::ssize(batches) / 2;
  drift_ = (std::accumulate(batches.end() - half, batches.end(), 0.0) -
            std::accumulate(batches.begin(), batches.begin() + half, 0.0)) /
           (mean * static_cast<double>(half));
  // The scatter comes from the differences between neighbours, which a trend hardly enlarges.
  const double scatter = std::sqrt(squared_steps / (2 * (count - 1))) / mean;
  drift_by_chance_ = kDriftErrors * scatter * std::sqrt(2 / static_cast<double>(half));
}

bool Batches::drifts() const { return std::abs(drift_) > std::max(kTolerance, drift_by_chance_) + rounding_; }

bool Batches::swings() const { return margin_ > 2 * kTolerance; }

std::optional<Doubt> doubt_about(const Window& window, const Trial& trial, int clients, const Pace& pace) {
  const Slice whole = window.whole();
  if (auto doubt = doubt_about_pace(whole, pace)) return doubt;
  if (whole.totals.transactions < std::max(kMinTransactions, kMinTurns * clients)) {
    return Doubt{Doubt::Kind::too_short,
                 fmt::format("it measured only {} of {}", counted(whole.totals.transactions, "transaction"),
                             counted(clients, "client"))};
  }
  if (auto doubt = doubt_about_draws(whole.totals, trial, kMinDraws)) return doubt;
  if (std::string reason = trial.doubt(); !reason.empty())
    return Doubt{Doubt::Kind::changing, std::move(reason)};
  if (auto doubt = doubt_about_batches(Batches(window.transactions()))) return doubt;
  return pace.clients_pause ? std::nullopt : doubt_about_clients(whole, clients);
}

std::optional<Doubt> doubt_about_native(const TrialTotals& totals, const Trial& trial) {
  return doubt_about_draws(totals, trial, 1);
}

}  // namespace contend
