// How the tasks of a subject wait: spins, futexes and time, and what happens when all of them wait.
#include <fmt/format.h>

#include "checker/subject_machine.hpp"

namespace contend::checking {
namespace {

// How many iterations a task may spin without yielding. A spin that is known to be unbounded stops
// kEndlessSpin iterations after its last new access.
constexpr int kLongestSpin = 20000;
constexpr int kEndlessSpin = 150;
constexpr int kMaxSpinOffers = 4;

// A longer timeout is taken as a guard against hanging. It only expires when nothing else can happen.
constexpr Duration kLongTimeout = 500ms;
constexpr int kWaitsOfLongTimeout = 4096;

constexpr int kMaxExtraOperations = 4096;
constexpr int kExtraOperationsToComeToRest = 32;

bool looks_for_stall(RunPurpose purpose) {
  return purpose == RunPurpose::find_stall || purpose == RunPurpose::find_sleeps_that_end;
}

}  // namespace

bool SubjectMachine::spins_on(CodeAddress code) {
  Attempt& attempt = own().attempt;
  const bool learns = purpose_ == RunPurpose::find_endless_spins;
  if (attempt.spins_left > 0) {
    if (--attempt.spins_left > 0) return true;
    if (learns) endless_spins_[attempt.spin_start] = kLongestSpin - attempt.spins_left_at_news + kEndlessSpin;
    if (is_client()) effort_limit_ += kLongestSpin * kEffortOfStep;
    return false;
  }
  if (std::exchange(attempt.was_offered_spin, true) || ++attempt.spin_offers > kMaxSpinOffers) return false;
  const auto known = endless_spins_.find(code);
  const int rounds = known == endless_spins_.end() ? kLongestSpin : known->second;
  if (learns ? known != endless_spins_.end() : (ready_ & ~only(task())) == 0) return false;
  // A spin that never came to anything new is seldom worth following.
  const Choice::Kind kind = rounds == kEndlessSpin ? Choice::Kind::give_up : Choice::Kind::unusual;
  if (!learns && ask(kind, {0, 0b11, 0b01}) == 0) return false;
  attempt.spins_left = attempt.spins_left_at_news = rounds;
  attempt.spin_start = code;
  record(Kind::other, {.code = code}, "spins on for a while, and no other task runs");
  return true;
}

// A program has no operations, so any change counts as progress until its tasks take fair turns.
void SubjectMachine::count_wait() {
  const bool has_changed = effort_at_change_ > std::exchange(effort_at_wait_, effort_);
  if (clients_ == 0 && has_changed && steps_ < fair_from_) stalls_.waits = 0;
  ++running_->waits;
  ending_.somebody_waited = true;
  is_stalled_ = ++stalls_.waits >= kWaitsOfStall;
  if (is_stalled_ && clients_ != 0) fair_from_ = 0;
  mutes_repetition_ = stalls_.waits > 2 * kWaitsOfStall && steps_ >= fair_from_;
}

// Spins on the word, or without one yields.
[[gnu::noinline]] void SubjectMachine::wait_for_others(const MemoryAccess& word, CodeAddress code) {
  if (spins_on(code)) return;
  Attempt& attempt = own().attempt;
  // These runs execute one operation at a time. A few yields, or a few waits after a deliberate spurious
  // wake-up, must not let another operation start.
  constexpr int kYieldsOfBreak = 8;
  constexpr int kWaitsOfTest = 256;
  if (purpose_ == RunPurpose::find_sleeps_that_end && attempt.was_woken_early &&
      ++attempt.breaks <= kWaitsOfTest)
    return;
  if (word.size == 0 && looks_for_stall(purpose_) && ++attempt.breaks <= kYieldsOfBreak) return;
  attempt.was_woken_early = false;
  count_wait();
  const int changes = running_->changes;
  running_->code = code;
  word.size > 0 ? spin(word) : give_way();
  if (word.size > 0 && running_->changes != changes) attempt.was_offered_spin = false;
}

void SubjectMachine::yield(CodeAddress code) {
  spend(kEffortOfStep);
  wait_for_others({}, code);
}

void SubjectMachine::sleep(Duration duration, CodeAddress code) {
  yield(code);
  let_time_pass(duration);
}

void SubjectMachine::work(Duration duration, CodeAddress code) {
  let_time_pass(duration);
  if (own().attempt.spins_left > 0) return spend(kEffortOfStep);
  long_step(code);
  running_->just_resumed = true;
}

void SubjectMachine::let_time_pass(Duration duration) {
  constexpr Duration kEndOfTime = Duration::max() / 2;
  clock_ += std::clamp(duration, Duration::zero(), kEndOfTime - clock_);
}

// The clock runs faster the more often an operation reads it, so that a loop soon meets its deadline. Until
// the run has stalled, it runs too slowly for a long timeout to expire.
Duration SubjectMachine::now() {
  constexpr int kReadingsOfLoop = 8;
  Thread& me = own();
  const int readings = ++me.clock_readings;
  Duration limit = me.attempt.spins_left > 0 ? 5us : 2ms;
  if (stalls_.waits > 2 * kWaitsOfStall) limit = 1min;
  let_time_pass(std::min<Duration>(50ns * (std::int64_t{1} << std::min(readings - 1, 32)), limit));
  if (readings > kReadingsOfLoop) yield(running_->code);
  return clock_;
}

// The kernel reads the word after a full barrier. It can still miss a store that no barrier has followed.
SubjectMachine::Woken SubjectMachine::futex_wait(const Access& word, std::uint32_t expected,
                                                 std::optional<Duration> timeout, std::uint32_t bits) {
  own().attempt.spins_left = 0;
  Sighting& sighting = approach(word);
  memory_.barrier(task(), true);
  const MemoryAccess bytes = bytes_of(word);
  const Target target = target_of(bytes);
  View view = view_of(target, sighting, std::memory_order_relaxed, ~Bits{0});
  for (int age = 1; only(age) <= view.readable; ++age) {
    if (target.newest == expected || target.object.stores[age].value != expected) view.readable &= ~only(age);
  }
  const Reading reading = read(target, view, std::memory_order_relaxed);
  if (reading.value != expected) {
    complete(sighting, bytes, reading.value, false);
    return Woken::value_differed;
  }
  sighting.stale = reading.is_stale ? sighting.stale + 1 : 0;
  if (keeps_trace()) {
    Event& event = mutes_repetition_ ? *record(Kind::sleep, bytes) : trace_->events.back();
    std::tie(event.kind, event.text, event.seen) = std::tuple(Kind::sleep, "falls asleep on", expected);
  }
  if (sleep_on(word, timeout, bits)) return Woken::by_wake;
  if (Event* event = record(Kind::other, {.code = word.code}, "times out"))
    event->mark = Event::Mark::timeout;
  let_time_pass(*timeout);
  return Woken::timed_out;
}

// Returns false if the time has run out.
bool SubjectMachine::sleep_on(const Access& word, std::optional<Duration> timeout, std::uint32_t bits) {
  constexpr int kWakesOfTest = 8;
  Thread& me = own();
  Attempt& attempt = me.attempt;
  const bool is_short = timeout && *timeout < kLongTimeout;
  const bool tests = purpose_ == RunPurpose::find_sleeps_that_end && is_client();
  const bool may_wake_early = attempt.early_wakes < (tests ? kWakesOfTest : 1);
  bool times_out = may_wake_early && is_short && takes_unusual_course();
  attempt.was_woken_early = may_wake_early && (times_out || tests || takes_unusual_course());
  if (attempt.was_woken_early) {
    ++attempt.early_wakes;
  } else {
    me.futex = word.address;
    me.futex_bits = bits;
    sleepers_.push_back(task());
    if (timeout) (is_short ? spinning_ : timed_) |= only(task());
    count_wait();
    block();
    times_out = std::exchange(me.futex, nullptr) != nullptr;
    if (times_out) std::erase(sleepers_, task());
  }
  if (times_out) return false;
  if (Event* event = record(Kind::other, {.code = word.code}, "wakes up"))
    event->mark =
        attempt.was_woken_early || stalls_.tests_sleepers ? Event::Mark::spurious : Event::Mark::none;
  if (attempt.was_woken_early) return true;
  memory_.see_fenced(task());
  me.sightings.clear();
  attempt.was_offered_spin = false;
  return true;
}

void SubjectMachine::wake(TaskId sleeper) {
  threads_[sleeper].futex = nullptr;
  std::erase(sleepers_, sleeper);
  timed_ &= ~only(sleeper);
  make_ready(sleeper);
}

// It does not access the word, which may be gone by now. Usually the first to fall asleep is woken first.
int SubjectMachine::futex_wake(const Access& word, int max, std::uint32_t bits) {
  step(word.code);
  memory_.barrier(task(), true);
  int count = 0;
  std::string names;
  for (; count < max; ++count) {
    Bits waiting = 0;
    TaskId chosen = 0;
    for (auto sleeper = sleepers_.rbegin(); sleeper != sleepers_.rend(); ++sleeper) {
      const Thread& thread = threads_[*sleeper];
      if (thread.futex == word.address && (thread.futex_bits & bits) != 0) waiting |= only(chosen = *sleeper);
    }
    if (waiting == 0) break;
    if (std::popcount(waiting) > max - count) {
      ++running_->moment;
      chosen = ask(Choice::Kind::who_runs, {chosen, waiting, waiting});
    }
    wake(chosen);
    if (keeps_trace()) names += (count == 0 ? "" : " and ") + task_name(chosen);
  }
  if (keeps_trace())
    record(Kind::wake, bytes_of(word), fmt::format("wakes {} on", count == 0 ? "nobody" : names));
  return count;
}

// No other task runs between the comparison and the move.
int SubjectMachine::futex_requeue(const Access& word, const Requeue& requeue) {
  step(word.code);
  if (requeue.expected && word.read() != *requeue.expected) return -1;
  running_->just_resumed = true;
  const int woken = futex_wake(word, requeue.wakes, instrument::kAllFutexBits);
  int moved = 0;
  for (const TaskId sleeper : sleepers_) {
    if (threads_[sleeper].futex != word.address || moved == requeue.moves) continue;
    threads_[sleeper].futex = requeue.to;
    ++moved;
    if (keeps_trace())
      record(Kind::wake, {requeue.to, word.size, word.code}, fmt::format("moves {} to", task_name(sleeper)));
  }
  return woken + moved;
}

void SubjectMachine::handle_stall() {
  if (alive_ == 0) end_run({});
  const Bits waiting = alive_ & clients_ & ~idle_;
  if (waiting == 0 && idle_ != 0) {
    stalls_.keeps_idle = false;
    ready_ |= std::exchange(idle_, 0);
    return;
  }
  if (idle_ != 0 && ask_for_more(waiting)) return;
  const bool all_sleep = (ready_ | spinning_) == 0;
  if (timed_ != 0 && (all_sleep || stalls_.waits % kWaitsOfLongTimeout == 0)) {
    const TaskId expiring = next_in_turn(timed_, task());
    timed_ &= ~only(expiring);
    ready_ |= only(expiring);
  } else if (all_sleep) {
    end_stuck(all_asleep());
  }
}

// Gives an extra operation to a client that has finished its own, preferably one that was never stuck.
bool SubjectMachine::ask_for_more(Bits waiting) {
  ending_.stalled = true;
  if (looks_for_stall(purpose_)) end_run({});
  bool shares_are_done = true;
  for (TaskId id = 0; id < std::ssize(plot_->operations); ++id)
    shares_are_done &= threads_[id].operations >= plot_->operations[id];
  if (!shares_are_done && !stalls_.trace_length)
    stalls_.trace_length = keeps_trace() ? trace_->events.size() : 0;

  // Extra operations would hide a lost wake-up. So all sleepers are first woken spuriously: if one of them
  // can then finish, its wake-up was lost.
  const bool all_sleep_for_good = (ready_ | spinning_ | timed_) == 0;
  stalls_.tests_sleepers =
      all_sleep_for_good && !plot_->sleeps_may_end && !stalls_.has_woken_all && stalls_.extra_operations == 0;
  if (stalls_.tests_sleepers) {
    stalls_.has_woken_all = true;
    end_stall();
    while (!sleepers_.empty()) wake(sleepers_.front());
    return true;
  }

  // In some subjects a client is left waiting whenever the others stop. That is not a bug, but the subject
  // never becomes quiescent, so the run ends without an audit.
  if (shares_are_done && ++stalls_.since_shares_were_done > kExtraOperationsToComeToRest) end_run({});
  if (stalls_.since_progress >= kMaxExtraOperations) return false;
  ++stalls_.since_progress;
  ++stalls_.extra_operations;
  stalls_.stuck |= waiting;
  end_stall();
  const Bits never_stuck = idle_ & ~stalls_.stuck;
  stalls_.last_asked = next_in_turn(
      never_stuck != 0 && mix(stalls_.extra_operations) % 8 != 0 ? never_stuck : idle_, stalls_.last_asked);
  idle_ &= ~only(stalls_.last_asked);
  ready_ |= only(stalls_.last_asked);
  return true;
}

}  // namespace contend::checking
