#include "measure/measurement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

double milliseconds(Duration duration) { return static_cast<double>(duration.count()) / 1e6; }

// Whether the transactions of equal stretches of time agree closely enough to know their mean within 1%.
class Steadiness {
 public:
  Steadiness(std::uint64_t start, Duration first_step) : step_(first_step), marks_{start} {}

  Duration step() const { return step_; }

  bool add(std::uint64_t transactions) {
    marks_.push_back(transactions);
    const std::size_t steps = marks_.size() - 1;
    const bool steady = steps % kBatches == 0 && is_steady(steps / kBatches);
    if (steps == 4 * kBatches) {
      for (std::size_t i = 0; i <= steps / 2; ++i) marks_[i] = marks_[2 * i];
      marks_.resize(steps / 2 + 1);
      step_ *= 2;
    }
    return steady;
  }

 private:
  static constexpr std::size_t kBatches = 8;

  bool is_steady(std::size_t steps_in_batch) const {
    constexpr double kStudentT = 2.365;
    constexpr double kWithin = 0.01;
    const double mean = static_cast<double>(marks_.back() - marks_.front()) / kBatches;
    double squares = 0;
    for (std::size_t i = 0; i < kBatches; ++i) {
      const double deviation =
          static_cast<double>(marks_[(i + 1) * steps_in_batch] - marks_[i * steps_in_batch]) - mean;
      squares += deviation * deviation;
    }
    // Counting whole transactions alone makes batches differ by one.
    const double variance = std::max(0.0, squares / (kBatches - 1) - 0.5) / kBatches;
    return mean > 0 && kStudentT * kStudentT * variance <= kWithin * kWithin * mean * mean;
  }

  Duration step_;
  std::vector<std::uint64_t> marks_;
};

class Measurement {
 public:
  Measurement(Machine& machine, Trial& trial, const RunTiming& timing)
      : machine_(machine), trial_(trial), timing_(timing) {}
  Measurement(const Measurement&) = delete;
  Measurement& operator=(const Measurement&) = delete;
  ~Measurement() { machine_.halt(); }

  Run run() {
    machine_.run_for(0ns);
    last_progress_ = machine_.now();
    warm_up();

    const auto events_before = machine_.event_counts();
    if (timing_.before_start) timing_.before_start(trial_);
    if (timing_.on_start) timing_.on_start();
    const Duration start = machine_.now();
    trial_.set_phase(Phase::measuring);
    const std::uint64_t before = trial_.transactions();
    timing_.duration ? pass_reporting(*timing_.duration) : pass_until_steady();
    for (Duration more = 100us; trial_.transactions() == before; more += more / 4) pass(more);
    if (timing_.before_end) timing_.before_end(trial_);
    trial_.set_phase(Phase::stopping);
    const Duration window = machine_.now() - start;
    if (timing_.on_end) timing_.on_end();
    auto events = machine_.event_counts();

    machine_.end_rests();
    stopping_ = true;
    while (state_ == Machine::State::running) pass(1s);
    machine_.halt();
    trial_.audit();

    Run run = describe(trial_.totals(), window);
    for (const auto& [name, count] : events) {
      run.details.counters[name] =
          static_cast<double>(count - events_before.at(name)) / static_cast<double>(run.transactions);
    }
    return run;
  }

 private:
  std::uint64_t effort() const { return timing_.effort ? timing_.effort() : 0; }

  // Lets time pass, in slices between which it looks for Ctrl-C and for a stall.
  void pass(Duration duration) {
    const Duration end = machine_.now() + duration;
    for (Duration slice = timing_.effort ? 2 * timing_.first_step : 100ms;
         state_ == Machine::State::running && machine_.now() < end;) {
      const std::uint64_t effort_before = effort();
      state_ = machine_.run_for(std::min(slice, end - machine_.now()));
      if (timing_.effort && effort() - effort_before < 100000) slice *= 2;
      throw_if_interrupted();
      check_progress();
    }
  }

  void check_progress() {
    // On the simulated machine a livelock burns the host's time, not virtual time.
    constexpr std::uint64_t kMaxIdleEffort = 2'000'000'000;
    if (state_ == Machine::State::failed) abandon(machine_.failure());
    if (state_ == Machine::State::stuck)
      abandon("deadlock: every task is asleep and nobody is left to wake them");
    if (state_ == Machine::State::finished && !stopping_) abandon("the clients ended early");
    if (const std::uint64_t round_trips = trial_.round_trips(); round_trips != round_trips_) {
      round_trips_ = round_trips;
      last_progress_ = machine_.now();
      effort_at_progress_ = effort();
    } else if (state_ == Machine::State::running &&
               (machine_.now() - last_progress_ > timing_.stall_timeout ||
                effort() - effort_at_progress_ > kMaxIdleEffort)) {
      abandon(fmt::format("stalled: no client has made progress for {:.1f} s (stall_timeout is {})",
                          to_seconds(machine_.now() - last_progress_),
                          format_duration(timing_.stall_timeout)));
    }
  }

  [[noreturn]] void abandon(const std::string& why) {
    machine_.halt();
    std::string waits = trial_.describe_waits();
    waits.pop_back();
    throw Finding(why + '\n' + waits);
  }

  // The pool is warm already. This is for the caches, the run queues, and the queues of the locks.
  void warm_up() {
    if (timing_.warmup) return pass(*timing_.warmup);
    const bool simulated = static_cast<bool>(timing_.effort);
    const Duration start = machine_.now();
    const std::uint64_t turns = std::uint64_t{simulated ? 3U : 1U} * timing_.clients;
    pass(simulated ? 8 * timing_.first_step : 10ms);
    while (trial_.transactions() < turns &&
           (simulated ? effort() < 2 * timing_.max_effort : machine_.now() - start < 5s)) {
      pass((machine_.now() - start) / 4);
    }
  }

  void pass_until_steady() {
    const std::uint64_t before = trial_.transactions();
    const std::uint64_t effort_before = effort();
    const std::uint64_t turns = std::max<std::uint64_t>(2 * static_cast<std::uint64_t>(timing_.clients), 40);
    for (Steadiness steadiness(before, timing_.first_step);;) {
      pass(steadiness.step());
      const bool steady = steadiness.add(trial_.transactions());
      const std::uint64_t spent = effort() - effort_before;
      const bool enough_turns = trial_.transactions() - before >= turns;
      if (enough_turns ? spent > timing_.max_effort || (steady && spent > timing_.max_effort / 16)
                       : spent > 8 * timing_.max_effort) {
        return;
      }
    }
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
    // Timing from one transaction's end to another's keeps long ones from being counted in steps. That may
    // move the window by one latency at most, or a stall at its edge would be left out.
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
  Machine::State state_ = Machine::State::running;
  bool stopping_ = false;
  std::uint64_t round_trips_ = 0;
  Duration last_progress_{};
  std::uint64_t effort_at_progress_ = 0;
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
