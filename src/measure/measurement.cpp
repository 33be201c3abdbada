#include "measure/measurement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "measure/stall_watch.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

// What each stage of a simulated run may cost, in multiples of SimulationCost::max_effort.
constexpr std::uint64_t kWarmUpBudget = 2;
constexpr std::uint64_t kWindowBudget = 1;
constexpr std::uint64_t kSwingingWindowBudget = 6;  // its throughput swings around a steady mean
constexpr std::uint64_t kShortWindowBudget = 8;     // it has too few transactions, or is shorter than asked
constexpr std::uint64_t kRetryBudget = 5;           // for a longer window, after one that failed its tests
constexpr std::uint64_t kSlowProcessBudget = 50;    // it must outlast a timer or fill the WAL buffers

// A window that is already precise still goes on until it has cost max_effort divided by this.
constexpr std::uint64_t kMinWindowDivisor = 16;

double milliseconds(Duration duration) { return static_cast<double>(duration.count()) / 1e6; }

class Measurement {
 public:
  Measurement(Machine& machine, Trial& trial, const RunTiming& timing)
      : machine_(machine), trial_(trial), timing_(timing) {}
  Measurement(const Measurement&) = delete;
  Measurement& operator=(const Measurement&) = delete;
  ~Measurement() { machine_.halt(); }

  Run run() {
    machine_.run_for(0ns);
    started_at_ = machine_.now();
    warm_up();
    // A probe records one window, so it has to wait until the run has settled.
    std::optional<Duration> duration = timing_.duration;
    if (!duration && timing_.on_start) duration = settle().length;

    if (timing_.before_start) timing_.before_start(trial_);
    if (timing_.on_start) timing_.on_start();
    Window window = duration ? measure_for(*duration) : settle();
    if (timing_.before_end) {
      timing_.before_end(trial_);
      window.length = machine_.now() - opened_at_;
    }
    trial_.set_phase(Phase::stopping);
    if (timing_.on_end) timing_.on_end();
    auto events = machine_.event_counts();

    machine_.end_rests();
    stopping_ = true;
    while (state_ == Machine::State::running) pass(1s);
    machine_.halt();
    trial_.audit();

    Run run = describe(trial_.totals(), window.length);
    if (is_simulated()) run.steady = window.doubt.empty();
    run.unsteady_because = window.doubt;
    for (const auto& [name, count] : events) {
      run.details.counters[name] =
          static_cast<double>(count - events_before_.at(name)) / static_cast<double>(run.transactions);
    }
    return run;
  }

 private:
  struct Window {
    Duration length;
    std::string doubt;  // why it is not steady
  };

  bool is_simulated() const { return timing_.simulation.has_value(); }
  std::uint64_t effort() const { return is_simulated() ? timing_.simulation->effort() : 0; }
  std::uint64_t budget(std::uint64_t multiple) const {
    return multiple * timing_.simulation.value().max_effort;
  }

  // Lets time pass, in slices between which it looks for Ctrl-C and for a stall.
  void pass(Duration duration) {
    const Duration end = machine_.now() + duration;
    for (Duration slice = is_simulated() ? 2 * timing_.first_step : 100ms;
         state_ == Machine::State::running && machine_.now() < end;) {
      const std::uint64_t effort_before = effort();
      if (!stalls_.run_for(std::min(slice, end - machine_.now()), effort_before))
        state_ = Machine::State::finished;
      if (state_ == Machine::State::finished && !stopping_) stalls_.abandon("the clients ended early");
      if (is_simulated() && effort() - effort_before < 100000) slice *= 2;
    }
  }

  // The buffer pool is warm already. This warms the CPU caches and fills the run queues and lock queues.
  void warm_up() {
    if (timing_.warmup) return pass(*timing_.warmup);
    const bool simulated = is_simulated();
    const Duration start = machine_.now();
    const std::uint64_t turns = std::uint64_t{simulated ? 3U : 1U} * timing_.clients;
    pass(simulated ? 8 * timing_.first_step : 10ms);
    while (trial_.transactions() < turns &&
           (simulated ? effort() < budget(kWarmUpBudget) : machine_.now() - start < 5s)) {
      pass((machine_.now() - start) / 4);
    }
  }

  void open_window() {
    if (is_simulated()) trial_.discard_measured();
    trial_.set_phase(Phase::measuring);
    events_before_ = machine_.event_counts();
    opened_at_ = machine_.now();
    transactions_before_ = trial_.transactions();
  }

  Window close_window(const Batches* batches) {
    for (Duration more = 100us; trial_.transactions() == transactions_before_; more += more / 4) pass(more);
    const Duration length = machine_.now() - opened_at_;
    if (!is_simulated()) return {length, ""};
    const MeasuredWindow window{trial_.totals(), opened_at_ - started_at_, length, batches, timing_.clients};
    has_outrun_device_ |= outruns_device(window, timing_.pace);
    const std::string own_doubt = trial_.doubt();
    return {length, own_doubt.empty() ? doubt_about(window, timing_.pace) : own_doubt};
  }

  Window measure_for(Duration duration) {
    open_window();
    if (!is_simulated() || timing_.progress_every) {
      pass_reporting(duration);
      return close_window(nullptr);
    }
    Batches batches(transactions_before_, duration / Batches::kCount);
    for (int batch = 1; batch <= Batches::kCount; ++batch) {
      pass(opened_at_ + duration * batch / Batches::kCount - machine_.now());
      batches.add(trial_.transactions());
    }
    return close_window(&batches);
  }

  // Lasts at least `shortest`, and then until the throughput is known closely or the budget is spent.
  Window measure_until_precise(Duration shortest) {
    open_window();
    const std::uint64_t effort_before = effort();
    const std::uint64_t turns = std::max<std::uint64_t>(2 * static_cast<std::uint64_t>(timing_.clients), 40);
    for (Batches batches(transactions_before_, std::max(timing_.first_step, shortest / Batches::kCount));;) {
      pass(batches.step());
      const bool precise = batches.add(trial_.transactions());
      const std::uint64_t spent = effort() - effort_before;
      const bool enough = trial_.transactions() - transactions_before_ >= turns &&
                          machine_.now() - opened_at_ >= shortest - 8ns;
      const bool swings = batches.swings() && !batches.drifts();
      const std::uint64_t limit = budget(!enough  ? kShortWindowBudget
                                         : swings ? kSwingingWindowBudget
                                                  : kWindowBudget);
      const std::uint64_t least = budget(kWindowBudget) / kMinWindowDivisor;
      if (batches.has_halves() && (spent > limit || (enough && precise && spent > least)))
        return close_window(&batches);
    }
  }

  // A window that fails its tests becomes part of the warm-up, and the next is twice as long.
  Window settle() {
    Window window = measure_until_precise(0ns);
    const auto cost_of = [&](Duration length) {
      return static_cast<double>(effort()) * to_seconds(length) / to_seconds(machine_.now() - started_at_);
    };
    if (const Duration timer = timing_.pace.timer; timer > 0ns) {
      if (cost_of((kTimerPeriods + 2) * timer) > static_cast<double>(budget(kSlowProcessBudget)))
        return window;
      pass(std::max(0ns, started_at_ + 2 * timer - machine_.now()));
      return measure_for(timer * std::max<std::int64_t>(kTimerPeriods, window.length / timer / 2 * 2));
    }
    const auto retry_budget = [&] {
      return static_cast<double>(budget(has_outrun_device_ ? kSlowProcessBudget : kRetryBudget));
    };
    while (!window.doubt.empty() && cost_of(2 * window.length) < retry_budget())
      window = measure_until_precise(2 * window.length);
    return window;
  }

  void pass_reporting(Duration duration) {
    if (!timing_.progress_every) return pass(duration);
    const Duration start = machine_.now();
    for (Duration due = *timing_.progress_every; due <= duration; due += *timing_.progress_every) {
      const Duration since = machine_.now();
      const std::uint64_t before = trial_.transactions();
      const LatencySums sums_before = trial_.latency_sums();
      pass(start + due - since);
      const auto count = static_cast<double>(trial_.transactions() - before);
      const LatencySums sums = trial_.latency_sums();
      const double mean = count > 0 ? (sums.ms - sums_before.ms) / count : 0;
      const double variance =
          count > 0 ? (sums.squared_ms - sums_before.squared_ms) / count - mean * mean : 0;
      fmt::print(stderr, "progress: {:.{}f} s, {:.1f} tps, lat {:.3f} ms stddev {:.3f}\n", to_seconds(due),
                 *timing_.progress_every % 100ms == 0ns ? 1 : 3, count / to_seconds(machine_.now() - since),
                 mean, std::sqrt(std::max(0.0, variance)));
    }
    pass(start + duration - machine_.now());
  }

  Run describe(const TrialTotals& totals, Duration window) const {
    const Histogram& latency = totals.latency;
    if (totals.transactions == 0)
      throw Finding("no transaction ended inside the measured window; raise --duration");
    const auto transactions = static_cast<double>(totals.transactions);
    // Timing from one transaction's end to another's avoids the rounding error of counting a few
    // long transactions. The window may change by at most one median latency, so that a stall at
    // its edge still counts.
    const Duration slack = std::min(window / 2, latency.quantile(0.5));
    const Duration span = totals.last_end_before == 0ns ? window : totals.last_end - totals.last_end_before;
    Run run{.tps = transactions / to_seconds(std::clamp(span, window - slack, window + slack)),
            .seconds = to_seconds(window),
            .transactions = totals.transactions};
    if (latency.count() > 0)
      run.details.latency_ms = {
          {"mean", milliseconds(latency.mean())},          {"p50", milliseconds(latency.quantile(0.5))},
          {"p90", milliseconds(latency.quantile(0.9))},    {"p99", milliseconds(latency.quantile(0.99))},
          {"p999", milliseconds(latency.quantile(0.999))}, {"max", milliseconds(latency.longest())}};
    for (std::size_t i = 0; totals.counts && i < kCountNames.size(); ++i) {
      run.details.per_transaction[kCountNames[i]] =
          static_cast<double>(totals.counts->values[i]) / transactions;
    }
    return run;
  }

  Machine& machine_;
  Trial& trial_;
  const RunTiming& timing_;
  StallWatch stalls_{machine_, trial_, timing_.stall_timeout};
  Machine::State state_ = Machine::State::running;
  bool stopping_ = false;
  bool has_outrun_device_ = false;
  Duration started_at_{};
  Duration opened_at_{};
  std::uint64_t transactions_before_ = 0;
  std::map<std::string, std::uint64_t> events_before_;
};

}  // namespace

Run measure(Machine& machine, Trial& trial, const RunTiming& timing) {
  try {
    return Measurement(machine, trial, timing).run();
  } catch (const Finding& finding) {
    return {.failure = finding.what()};
  }
}

}  // namespace contend
