#include "measure/window.hpp"

#include <algorithm>

#include "result/findings.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxSlices = 48;

double milliseconds(Duration duration) { return static_cast<double>(duration.count()) / 1e6; }

}  // namespace

void Slice::append(const Slice& next) {
  length += next.length;
  totals.transactions += next.totals.transactions;
  totals.latency.merge(next.totals.latency);
  totals.service += next.totals.service;
  if (totals.counts && next.totals.counts) totals.counts->add_difference(*next.totals.counts, Counts());
  totals.last_end = std::max(totals.last_end, next.totals.last_end);
  for (std::size_t i = 0; i < totals.draws.size(); ++i) totals.draws[i] += next.totals.draws[i];
  for (const auto& [name, count] : next.events) events[name] += count;
}

Run run_of(const Slice& slice) {
  const TrialTotals& totals = slice.totals;
  const Histogram& latency = totals.latency;
  const auto transactions = static_cast<double>(totals.transactions);
  // Timing from one transaction's end to another's avoids the rounding error of counting a few
  // long transactions. The window may change by at most one median latency, so that a stall at
  // its edge still counts. Without latencies, the mean time between two ends stands in.
  const Duration usual = latency.count() > 0 ? latency.quantile(0.5)
                                             : slice.length / static_cast<std::int64_t>(totals.transactions);
  const Duration slack = std::min(slice.length / 2, usual);
  const Duration span =
      totals.last_end_before == 0ns ? slice.length : totals.last_end - totals.last_end_before;
  Run run{.tps = transactions / to_seconds(std::clamp(span, slice.length - slack, slice.length + slack)),
          .seconds = to_seconds(slice.length),
          .transactions = totals.transactions};
  if (latency.count() > 0) {
    run.details.latency_ms = {{"mean", 1e3 * latency.total_seconds() / static_cast<double>(latency.count())},
                              {"p50", milliseconds(latency.quantile(0.5))},
                              {"p90", milliseconds(latency.quantile(0.9))},
                              {"p99", milliseconds(latency.quantile(0.99))},
                              {"p999", milliseconds(latency.quantile(0.999))},
                              {"max", milliseconds(latency.longest())}};
  }
  if (totals.service > 0ns)
    run.details.statistics[kServiceTime] = milliseconds(totals.service) / transactions;
  for (std::size_t i = 0; totals.counts && i < kCountNames.size(); ++i)
    run.details.per_transaction[kCountNames[i]] =
        static_cast<double>(totals.counts->values[i]) / transactions;
  for (const auto& [name, count] : slice.events)
    run.details.counters[name] = static_cast<double>(count) / transactions;
  return run;
}

void Window::add(Slice slice) {
  slices_.push_back(std::move(slice));
  if (size() < kMaxSlices) return;
  slices_ = divided(kMaxSlices / 2);
  step_ *= 2;
}

void Window::drop_first_half() { slices_.erase(slices_.begin(), slices_.begin() + std::ssize(slices_) / 2); }

std::vector<std::uint64_t> Window::transactions() const {
  std::vector<std::uint64_t> counts;
  for (const Slice& slice : slices_) counts.push_back(slice.totals.transactions);
  return counts;
}

std::vector<Slice> Window::divided(std::size_t parts) const {
  std::vector<Slice> joined;
  for (std::size_t i = 0; i < size(); ++i) {
    if (i * parts / size() == joined.size()) {
      joined.push_back(slices_[i]);
    } else {
      joined.back().append(slices_[i]);
    }
  }
  return joined;
}

}  // namespace contend
