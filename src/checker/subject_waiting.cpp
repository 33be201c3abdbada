// How the clients of a subject wait: spins, futexes and time, and what happens when all of them wait.
#include <algorithm>
#include <bit>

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

bool SubjectMachine::spins_on(const Access& access) {
  Attempt& attempt = running_->attempt;
  const bool learns = purpose_ == RunPurpose::find_endless_spins;
  if (attempt.spins_left > 0) {
    if (--attempt.spins_left > 0) return true;
    if (learns) endless_spins_[attempt.spin_start] = kLongestSpin - attempt.spins_left_at_news + kEndlessSpin;
    effort_at_change_ = effort_at_progress_ = effort_;
    return false;
  }
  if (!std::exchange(attempt.may_spin_on, false) || ++attempt.spin_offers > kMaxSpinOffers) return false;
  const auto known = endless_spins_.find(access.code);
  const bool is_endless = known != endless_spins_.end();
  if (learns ? is_endless : (ready_ & ~only(running_->id)) == 0 || !takes_unusual_course()) return false;
  attempt.spins_left = attempt.spins_left_at_news = is_endless ? known->second : kLongestSpin;
  attempt.spin_start = access.code;
  record({Kind::spin_on, access});
  return true;
}

void SubjectMachine::wait_for_others(Kind how, const Access& access) {
  if (spins_on(access)) return;
  Task& me = *running_;
  // These runs execute one operation at a time. A few yields, or a few waits after a deliberate spurious
  // wake-up, must not let another operation start.
  constexpr int kYieldsOfBreak = 8;
  constexpr int kWaitsOfTest = 256;
  if (purpose_ == RunPurpose::find_sleeps_that_end && me.attempt.was_woken_early &&
      ++me.attempt.breaks <= kWaitsOfTest)
    return;
  if (how == Kind::yield && looks_for_stall(purpose_) && ++me.attempt.breaks <= kYieldsOfBreak) return;
  me.attempt.was_woken_early = false;
  record({how, access});
  ++me.attempt.waits;
  ++stalls_.waits;
  if (how == Kind::spin) {
    spinning_ |= only(me.id);
    return block();
  }
  yielded_ |= only(me.id);
  reschedule();
  me.just_resumed = true;
}

void SubjectMachine::changed(const void* word) {
  effort_at_change_ = effort_;
  const auto found = watchers_.find(reinterpret_cast<std::uintptr_t>(word) / 8);
  if (found == watchers_.end()) return;
  for (Bits left = found->second & ~only(running_->id); left != 0; left &= left - 1) {
    Task& watcher = tasks_[std::countr_zero(left)];
    ++watcher.changes;
    if ((spinning_ & only(watcher.id)) == 0 || watcher.futex != nullptr) continue;
    spinning_ &= ~only(watcher.id);
    ready_ |= only(watcher.id);
    watcher.attempt.may_spin_on = true;
  }
}

// A pause does not yield, because a spin loop is recognized by its accesses.
void SubjectMachine::pause(CodeAddress /*code*/) { spend(1); }

void SubjectMachine::yield(CodeAddress code) {
  running_->code = code;
  spend(kEffortOfStep);
  wait_for_others(Kind::yield, {.code = code});
}

void SubjectMachine::sleep(Duration duration, CodeAddress code) {
  yield(code);
  let_time_pass(duration);
}

void SubjectMachine::work(Duration duration, CodeAddress code) {
  Task& me = *running_;
  let_time_pass(duration);
  if (me.attempt.spins_left > 0) return spend(kEffortOfStep);
  me.just_resumed = false;
  me.in_long_step = true;
  step(code);
  me.in_long_step = false;
  me.just_resumed = true;
}

void SubjectMachine::let_time_pass(Duration duration) {
  constexpr Duration kEndOfTime = Duration::max() / 2;
  clock_ += std::clamp(duration, Duration::zero(), kEndOfTime - clock_);
}

// The clock runs faster the more often an operation reads it, so that a loop soon meets its deadline. Until
// the run has stalled, it runs too slowly for a long timeout to expire.
Duration SubjectMachine::now() {
  constexpr int kReadingsOfLoop = 8;
  Task& me = *running_;
  const int readings = ++me.attempt.clock_readings;
  Duration limit = me.attempt.spins_left > 0 ? 5us : 2ms;
  if (stalls_.waits > 2 * kWaitsOfStall) limit = 1min;
  let_time_pass(std::min<Duration>(50ns * (std::int64_t{1} << std::min(readings - 1, 32)), limit));
  if (readings > kReadingsOfLoop) yield(me.code);
  return clock_;
}

// The kernel reads the word after a full barrier. It can still miss a store that no barrier has followed.
SubjectMachine::Woken SubjectMachine::futex_wait(const Access& word, std::uint32_t expected,
                                                 std::optional<Duration> timeout, std::uint32_t /*bits*/) {
  Task& me = *running_;
  me.attempt.spins_left = 0;
  Sighting& sighting = approach(word);
  const Word newest = word.read();
  memory_.kernel_barrier(me.id);
  Object& object = object_of(word, newest);
  Bits ages = memory_.readable_ages(me.id, object, std::memory_order_relaxed);
  for (int age = 1; only(age) <= ages; ++age) {
    if (newest == expected || object.aged(age).value != expected) ages &= ~only(age);
  }
  const int age = choose_age(sighting, ages);
  const Word seen = age == 0 ? newest : expected;
  memory_.load(me.id, object, std::memory_order_relaxed, age);
  if (seen != expected) {
    complete(sighting, {Kind::load, word, newest, seen});
    return Woken::value_differed;
  }
  memory_.advance(me.id);
  record({.kind = Kind::sleep, .access = word, .before = newest, .after = seen, .is_stale = age > 0});
  if (sleep_on(word, timeout)) return Woken::by_wake;
  record({Kind::timeout, word});
  let_time_pass(*timeout);
  return Woken::timed_out;
}

// Returns false if the time has run out.
bool SubjectMachine::sleep_on(const Access& word, std::optional<Duration> timeout) {
  constexpr int kWakesOfTest = 8;
  Task& me = *running_;
  Attempt& attempt = me.attempt;
  const bool is_short = timeout && *timeout < kLongTimeout;
  const bool tests = purpose_ == RunPurpose::find_sleeps_that_end;
  if (attempt.early_wakes < (tests ? kWakesOfTest : 1)) {
    const bool times_out = is_short && takes_unusual_course();
    if (times_out || tests || takes_unusual_course()) {
      ++attempt.early_wakes;
      attempt.was_woken_early = true;
      if (!times_out) record({.kind = Kind::woken, .access = word, .is_spurious = true});
      return !times_out;
    }
  }
  attempt.was_woken_early = false;
  me.futex = word.address;
  sleepers_.push_back(me.id);
  if (timeout) (is_short ? spinning_ : timed_) |= only(me.id);
  ++attempt.waits;
  ++stalls_.waits;
  block();
  if (std::exchange(me.futex, nullptr) != nullptr) {
    std::erase(sleepers_, me.id);
    return false;
  }
  record({.kind = Kind::woken, .access = word, .is_spurious = stalls_.tests_sleepers});
  me.sightings.clear();
  attempt.may_spin_on = true;
  return true;
}

void SubjectMachine::wake(TaskId sleeper) {
  tasks_[sleeper].futex = nullptr;
  std::erase(sleepers_, sleeper);
  spinning_ &= ~only(sleeper);
  timed_ &= ~only(sleeper);
  ready_ |= only(sleeper);
}

// It does not access the word, which may be gone by now. Usually the first to fall asleep is woken first.
int SubjectMachine::futex_wake(const Access& word, int max, std::uint32_t /*bits*/) {
  step(word.code);
  memory_.kernel_barrier(running_->id);
  memory_.advance(running_->id);
  Bits woken = 0;
  while (std::popcount(woken) < max) {
    Bits waiting = 0;
    TaskId chosen = 0;
    for (auto sleeper = sleepers_.rbegin(); sleeper != sleepers_.rend(); ++sleeper) {
      if (tasks_[*sleeper].futex == word.address) waiting |= only(chosen = *sleeper);
    }
    if (waiting == 0) break;
    if (std::popcount(waiting | woken) > max) {
      ++running_->moment;
      chosen = ask(Choice::Kind::who_runs, {chosen, waiting, waiting});
    }
    memory_.show(running_->id, chosen);
    wake(chosen);
    woken |= only(chosen);
  }
  record({.kind = Kind::wake, .access = word, .after = woken});
  return std::popcount(woken);
}

void SubjectMachine::handle_stall() {
  const Bits waiting = alive_ & ~idle_;
  if (alive_ == 0) {
    ending_.is_at_rest = true;
    end_run({});
  }
  if (waiting == 0) {
    stalls_.keeps_idle = false;
    ready_ = std::exchange(idle_, 0);
    return;
  }
  if (idle_ != 0 && ask_for_more(waiting)) return;
  const bool all_sleep = (ready_ | spinning_) == 0;
  if (timed_ != 0 && (all_sleep || stalls_.waits % kWaitsOfLongTimeout == 0)) {
    const TaskId expiring = next_in_turn(timed_, running_->id);
    timed_ &= ~only(expiring);
    ready_ |= only(expiring);
  } else if (all_sleep) {
    end_stuck(Verdict::deadlock, "every task that is left is asleep");
  }
}

// Gives an extra operation to a client that has finished its own, preferably one that was never stuck.
bool SubjectMachine::ask_for_more(Bits waiting) {
  if (looks_for_stall(purpose_)) {
    ending_.stalled = true;
    end_run({});
  }
  bool shares_are_done = true;
  for (TaskId id = 0; id < std::ssize(plot_->operations); ++id)
    shares_are_done &= tasks_[id].operations >= plot_->operations[id];
  if (!shares_are_done && trace_ != nullptr && !stalls_.trace_length) stalls_.trace_length = trace_->size();

  // Extra operations would hide a lost wake-up. So all sleepers are first woken spuriously: if one of them
  // can then finish, its wake-up was lost.
  const bool all_sleep_for_good = (ready_ | spinning_ | timed_) == 0;
  stalls_.tests_sleepers =
      all_sleep_for_good && !plot_->sleeps_may_end && !stalls_.has_woken_all && stalls_.extra_operations == 0;
  if (stalls_.tests_sleepers) {
    stalls_.has_woken_all = true;
    stalls_.waits = 0;
    while (!sleepers_.empty()) wake(sleepers_.front());
    return true;
  }

  // In some subjects a client is left waiting whenever the others stop. That is not a bug, but the subject
  // never becomes quiescent, so the run ends without an audit.
  if (shares_are_done && ++stalls_.since_shares_were_done > kExtraOperationsToComeToRest) end_run({});
  if (stalls_.extra_operations >= kMaxExtraOperations) return false;
  ++stalls_.extra_operations;
  stalls_.stuck |= waiting;
  stalls_.waits = 0;
  const Bits never_stuck = idle_ & ~stalls_.stuck;
  stalls_.last_asked = next_in_turn(
      never_stuck != 0 && mix(stalls_.extra_operations) % 8 != 0 ? never_stuck : idle_, stalls_.last_asked);
  idle_ &= ~only(stalls_.last_asked);
  ready_ |= only(stalls_.last_asked);
  return true;
}

}  // namespace contend::checking
