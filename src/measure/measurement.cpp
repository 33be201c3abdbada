#include "measure/measurement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "measure/progress_lines.hpp"
#include "measure/stall_watch.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

// A steady window may end once the 95% interval of its throughput is within this share of it.
constexpr double kPrecision = 0.02;

// A run that has settled for this effort, its start included, is cheap enough to be repeated from the start.
constexpr std::uint64_t kCheapRunEffort = 1'500'000;

// Clients finish in waves, so the parts of a window differ widely unless each client has this many
// transactions in each.
constexpr std::uint64_t kMinTurnsInPart = 5;

// These replace Budget::unsettled for a window that holds too few transactions to be judged, and for one that
// must outlast a timer or fill the WAL buffers.
constexpr std::uint64_t kShortWindowEffort = 128'000'000;
constexpr std::uint64_t kSlowProcessEffort = 600'000'000;

// Clients that mostly pause cost so little that the simulated clock, which lasts three days, would run out
// before the budget.
constexpr Duration kMaxAge = 24h;

constexpr int kMinSlices = Batches::kMinCount;

// A simulated run warms up for this many transactions of each client, for this effort or a second, and
// for this many periods of its timer.
constexpr std::uint64_t kWarmUpTurns = 3;
constexpr std::uint64_t kLeastWarmUpEffort = 150'000;
constexpr int kWarmUpPeriods = 2;

// A native run waits this long at most for each client to have a turn.
constexpr Duration kMaxNativeTurn = 5s;

// With fewer transactions than this, their number says more about the random pauses than about the code.
constexpr std::uint64_t kMinCountedArrivals = 1000;

class Measurement {
 public:
  Measurement(Machine& machine, Trial& trial, const RunTiming& timing)
      : machine_(machine), trial_(trial), timing_(timing) {}
  Measurement(const Measurement&) = delete;
  Measurement& operator=(const Measurement&) = delete;
  ~Measurement() { machine_.halt(); }

  std::vector<Run> run() {
    machine_.run_for(0ns);
    started_at_ = machine_.now();
    warm_up();
    // A probe records one window, so it has to wait until the run has settled.
    std::optional<Duration> duration = timing_.duration;
    if (!duration && timing_.on_start) duration = settle().parts.front().length;

    if (timing_.before_start) timing_.before_start(trial_);
    if (timing_.on_start) timing_.on_start();
    Outcome outcome = !is_simulated() ? measure_natively(*duration)
                      : duration      ? simulate_for(*duration)
                                      : settle();
    trial_.set_phase(Phase::stopping);
    if (timing_.on_end) timing_.on_end();

    machine_.end_rests();
    stopping_ = true;
    while (state_ == Machine::State::running) pass(1s);
    machine_.halt();
    trial_.audit();
    if (!is_simulated()) {
      outcome.parts.front().totals = trial_.totals();
      outcome.doubt = doubt_about_native(outcome.parts.front().totals, trial_);
    }

    std::vector<Run> runs;
    for (const Slice& part : outcome.parts) {
      if (is_empty(part)) throw Finding("no transaction ended inside the measured window; raise --duration");
      Run& run = runs.emplace_back(run_of(part));
      if (!is_simulated()) correct_for_pauses(run, part.totals);
      if (is_simulated() || outcome.doubt) run.steady = !outcome.doubt;
      if (outcome.doubt) run.unsteady_because = outcome.doubt->reason;
    }
    return runs;
  }

 private:
  struct Outcome {
    std::vector<Slice> parts;  // one for each run
    std::optional<Doubt> doubt{};
  };

  static bool is_empty(const Slice& slice) { return slice.totals.transactions == 0; }

  bool is_simulated() const { return timing_.simulation.has_value(); }
  std::uint64_t effort() const { return is_simulated() ? timing_.simulation->effort() : 0; }
  const Budget& budget() const { return timing_.simulation.value().budget; }
  Duration age() const { return machine_.now() - started_at_; }

  // The mean pause is known, so the measured service time gives the throughput, by Little's law.
  void correct_for_pauses(Run& run, const TrialTotals& totals) const {
    if (totals.service == 0ns || totals.transactions >= kMinCountedArrivals) return;
    const Pace& pace = timing_.pace;
    const double cycle =
        to_seconds(pace.think) + to_seconds(totals.service) / static_cast<double>(totals.transactions);
    run.tps = std::min(timing_.clients / cycle, pace.rate > 0 ? pace.rate : HUGE_VAL);
  }

  // A native window must begin and end soon after a transaction does, or a few long ones are miscounted.
  int looks_per_wait() const { return is_simulated() ? 4 : 64; }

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
    pass(is_simulated() ? kMinSlices * timing_.first_step : 10ms);
    while (!is_warm()) pass(age() / looks_per_wait());
  }

  bool is_warm() const {
    const std::uint64_t turns = trial_.transactions() / timing_.clients;
    if (!is_simulated()) return turns >= 1 || age() >= kMaxNativeTurn;
    const bool has_run_a_while = effort() >= kLeastWarmUpEffort || age() >= 1s;
    return (turns >= kWarmUpTurns && has_run_a_while) || effort() >= budget().warm_up;
  }

  void open_window() {
    if (is_simulated()) trial_.discard_measured();
    trial_.set_phase(Phase::measuring);
    events_before_ = machine_.event_counts();
    opened_at_ = sliced_at_ = age();
    transactions_before_ = trial_.transactions();
    if (timing_.progress_every) progress_.emplace(trial_, *timing_.progress_every);
  }

  // What has happened since the last slice. The totals of a native trial cannot be read until it has halted.
  Slice take_slice() {
    const Duration now = age();
    Slice slice{.start = sliced_at_, .length = now - sliced_at_, .events = machine_.event_counts()};
    sliced_at_ = now;
    for (auto& [name, count] : slice.events) count -= std::exchange(events_before_.at(name), count);
    if (!is_simulated()) return slice;
    slice.totals = trial_.totals();
    trial_.discard_measured();
    return slice;
  }

  // Lets time pass until the window has this length, and prints the progress lines that fall due.
  void measure_until(Duration length) {
    while (progress_ && progress_->due() <= length) {
      pass(opened_at_ + progress_->due() - age());
      progress_->print(age() - opened_at_);
    }
    pass(opened_at_ + length - age());
  }

  void await_a_transaction() {
    for (Duration more = 100us; trial_.transactions() == transactions_before_;
         more += more / looks_per_wait())
      pass(more);
  }

  // Clients with long transactions finish in waves, and a window must not hold only a part of one.
  void await_a_turn_of_each() {
    const auto window = [&] { return age() - opened_at_; };
    while (std::cmp_less(trial_.transactions() - transactions_before_, timing_.clients) &&
           window() < kMaxNativeTurn)
      pass(window() / looks_per_wait());
  }

  Outcome measure_natively(Duration duration) {
    open_window();
    measure_until(duration);
    if (!timing_.pace.clients_pause) await_a_turn_of_each();
    await_a_transaction();
    if (timing_.before_end) timing_.before_end(trial_);
    return {{take_slice()}};
  }

  std::optional<Doubt> judge(const Window& window) const {
    return doubt_about(window, trial_, timing_.clients, timing_.pace);
  }

  Outcome simulate_for(Duration duration) {
    open_window();
    Window window(duration / kMinSlices);
    for (int slice = 1; slice <= kMinSlices; ++slice) {
      measure_until(duration * slice / kMinSlices);
      if (slice == kMinSlices) await_a_transaction();
      window.add(take_slice());
    }
    return {{window.whole()}, judge(window)};
  }

  // Warms up for the timer, unless the budget is too small to measure whole periods of it after that.
  bool outlast_timer() {
    const Duration timer = timing_.pace.timer;
    if (timer == 0ns || timer > kMaxAge / (kWarmUpPeriods + kMinSlices)) return false;
    const double effort_of_period = static_cast<double>(effort()) * to_seconds(timer) / to_seconds(age());
    if (effort_of_period * (kWarmUpPeriods + kMinSlices) > kSlowProcessEffort) return false;
    pass(std::max(0ns, kWarmUpPeriods * timer - age()));
    return true;
  }

  // Lengthens one window until it is steady and its throughput is known closely, or the budget is spent. If
  // the throughput is still changing, the first half joins the warm-up, and the window must grow to twice the
  // length that it had, so that a slow change cannot hide in a short one.
  Outcome settle() {
    Window window(outlast_timer() ? timing_.pace.timer : timing_.first_step);
    open_window();
    const std::uint64_t effort_before = effort();
    std::uint64_t limit = budget().unsettled;
    std::uint64_t next_look = budget().steady;
    for (Duration failed_length{};;) {
      pass(window.step());
      window.add(take_slice());
      const std::uint64_t spent = age() < kMaxAge ? effort() - effort_before : UINT64_MAX;
      // A window that was judged after every slice would too often pass by luck.
      if (window.size() < kMinSlices || (window.size() % kMinSlices != 0 && spent < next_look)) continue;

      using enum Doubt::Kind;
      Outcome outcome{window.divided(timing_.repeats), judge(window)};
      const auto is_doubted = [&](Doubt::Kind kind) { return outcome.doubt && outcome.doubt->kind == kind; };
      if (is_doubted(slow_process)) limit = kSlowProcessEffort;
      std::uint64_t end = is_doubted(too_short) ? std::max(limit, kShortWindowEffort) : limit;
      if (!outcome.doubt && window.length() >= failed_length) end = budget().steady;
      if (!outcome.doubt && window.length() >= 2 * failed_length && is_precise(window)) {
        if (is_cheap() && spent >= budget().least / timing_.repeats) return {{window.whole()}};
        if (can_be_shared(outcome.parts)) end = budget().least;
      }
      if (spent >= end && std::ranges::none_of(outcome.parts, is_empty)) return outcome;

      next_look = spent < budget().steady ? budget().steady : end;
      if ((is_doubted(changing) || is_doubted(slow_process)) && window.length() >= 2 * failed_length) {
        failed_length = window.length();
        give_up_start(window);
      }
    }
  }

  static bool is_precise(const Window& window) {
    return Batches(window.transactions()).margin() <= kPrecision;
  }

  bool can_be_shared(const std::vector<Slice>& parts) const {
    return parts.size() == 1 || std::ranges::all_of(parts, [&](const Slice& part) {
             return part.totals.transactions >= std::max(kMinTransactions, kMinTurnsInPart * timing_.clients);
           });
  }

  bool is_cheap() const { return timing_.simulation.value().start + effort() <= kCheapRunEffort; }

  void give_up_start(Window& window) {
    if (!timing_.trial_keeps_window) return window.drop_first_half();
    window = Window(window.step());
    open_window();
  }

  Machine& machine_;
  Trial& trial_;
  const RunTiming& timing_;
  StallWatch stalls_{machine_, trial_, timing_.stall_timeout, timing_.watchdog};
  Machine::State state_ = Machine::State::running;
  bool stopping_ = false;
  Duration started_at_{};
  Duration opened_at_{};  // these two count from started_at_
  Duration sliced_at_{};
  std::optional<ProgressLines> progress_;
  std::uint64_t transactions_before_ = 0;
  std::map<std::string, std::uint64_t> events_before_;
};

}  // namespace

std::vector<Run> measure(Machine& machine, Trial& trial, const RunTiming& timing) {
  try {
    return Measurement(machine, trial, timing).run();
  } catch (const Finding& finding) {
    return {Run{.failure = finding.what()}};
  }
}

}  // namespace contend
