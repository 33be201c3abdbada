#include "postgres/checked/rounds.hpp"

#include <bit>

#include "postgres/checked/stalls.hpp"

namespace contend::postgres {
namespace {

using checking::Bits;
using checking::only;
using guest::StepKind;
using guest::StopReason;

// Style::stops counts in so many steps, which are about those of a small transaction.
constexpr float kStepsOfUnit = 2000;

// A client that waits for one that rests gets so many further rounds, and the clock passes stall_timeout in
// them.
constexpr int kMaxUnfinishedRounds = 32;

constexpr std::uint32_t kMaxFreePauses = 1 << 14;

template <class Value, std::size_t kSize>
Value one_of(Random& random, const Value (&values)[kSize]) {  // NOLINT(*-avoid-c-arrays): takes a braced list
  return values[random.below(kSize)];
}

bool is_between_transactions(const Guest& guest) {
  return !guest.events.empty() && guest.events.back().kind == guest::Event::Kind::begin_transaction;
}

}  // namespace

Rounds::Rounds(CheckedKernel& kernel, std::uint64_t seed, Duration stall_timeout)
    : kernel_(kernel), stops_(kernel.stops()), random_(seed, 1), stall_timeout_(stall_timeout) {}

bool Rounds::clients_rest() const {
  return std::ranges::all_of(kernel_.guests, [](const auto& entry) {
    const Guest& guest = entry.second;
    return guest.role != Guest::Role::workload || guest.has_ended || is_between_transactions(guest) ||
           (!guest.events.empty() && guest.events.back().kind == guest::Event::Kind::join);
  });
}

bool Rounds::let_clients_finish() {
  style_ = {};
  for (auto& [pid, notes] : kernel_.notes) notes.transactions_allowed = 0;
  return run_out([&] { return clients_rest(); });
}

void Rounds::run_until(const std::function<bool()>& done) {
  style_ = {};
  chooser_.emplace(random_, 0);
  for (int tries = 0; !run_out(done); kernel_.clock += stall_timeout_.count() / kMaxUnfinishedRounds) {
    if (++tries > kMaxUnfinishedRounds) throw standstill(kernel_);
  }
}

Rounds::Style Rounds::draw_style() {
  Style style{.meetings = one_of(random_, {0, 0, 1, 2, 4, 8}),
              .gathers = random_.below(4) == 0,
              .preempts_one = random_.below(4) == 0};
  const float stops = one_of(random_, {1.0F, 2.0F, 4.0F, 8.0F, 16.0F});
  const auto favour = [&](StepKind kind, float share) {
    style.stops[static_cast<int>(kind)] += share * stops;
  };
  const bool has_patch = stops_.conflicting_sites[static_cast<int>(StepKind::near_patch)] > 0;
  favour(StepKind::near_patch, 0.25F);
  if (has_patch && random_.below(2) == 0) return style;
  favour(one_of(random_,
                {StepKind::atomic, StepKind::atomic, StepKind::plain, StepKind::plain, StepKind::in_page}),
         1);
  favour(StepKind::atomic, 0.25F);
  return style;
}

// The clock leaps between rounds, so that the background processes take part in some.
void Rounds::play_round() {
  kernel_.forget_ended();
  style_ = draw_style();
  chooser_.emplace(random_, std::exchange(choices_, 0));
  kernel_.clock += Duration(random_.below(64) == 0 ? 5s : random_.below(8) == 0 ? 200ms : 0ms).count();
  const std::uint64_t idle_quarters = random_.below(3);
  const std::uint64_t most = one_of(random_, {1, 1, 2, 4}) * (style_.preempts_one ? 2 : 1);
  for (auto& [pid, guest] : kernel_.guests) {
    if (guest.role == Guest::Role::workload && random_.below(4) >= idle_quarters)
      kernel_.notes[pid].transactions_allowed = static_cast<int>(1 + random_.below(most));
  }
  const bool has_ended = run_out([&] { return clients_rest(); });
  for (auto& [pid, guest] : kernel_.guests) {
    CheckedKernel::Notes& notes = kernel_.notes[pid];
    const bool lags = guest.role == Guest::Role::workload ? !is_between_transactions(guest)
                                                          : waits_for_others(kernel_, guest);
    notes.rounds_unfinished = !has_ended && lags ? notes.rounds_unfinished + 1 : 0;
    if (notes.rounds_unfinished > kMaxUnfinishedRounds) throw standstill(kernel_);
  }
  if (!has_ended) kernel_.clock += stall_timeout_.count() / kMaxUnfinishedRounds;
}

// Returns false if nothing is left to wait for but the clients that rest, or the idle processes' timers.
bool Rounds::run_out(const std::function<bool()>& done) {
  const std::int64_t limit = kernel_.clock + stall_timeout_.count();
  for (;;) {
    run_ready();
    stops_.is_stepped = {};
    stops_.chance = {};
    stops_.watched = {};
    stops_.gathering_site = guest::Stops::kNoSite;
    meeting_ = {};
    gathered_ = 0;
    check_sleepers(kernel_);
    const auto waits = [&](const auto& entry) { return waits_for_others(kernel_, entry.second); };
    if (std::ranges::none_of(kernel_.guests, waits) && done()) return true;
    const std::int64_t next = next_moment(kernel_, stall_timeout_ / 2);
    if (next > limit) return false;
    kernel_.clock = next;
  }
}

// The clients touch no shared memory, so they run at once. Returns the server's processes that can run.
Bits Rounds::run_clients() {
  for (;;) {
    Bits ready = 0;
    Guest* client = nullptr;
    for (auto& [pid, guest] : kernel_.guests) {
      if (!kernel_.can_run(guest)) continue;
      if (guest.role == Guest::Role::server && guest.task < 0) {
        const auto free = std::ranges::find(tasks_, nullptr, &Task::guest);
        if (free != tasks_.end()) *free = {&guest};
        if (free != tasks_.end()) guest.task = static_cast<TaskId>(free - tasks_.begin());
      }
      if (guest.task >= 0) ready |= only(guest.task);
      if (guest.task < 0) client = &guest;
    }
    if (client == nullptr) return ready;
    kernel_.give_turn(*client);
  }
}

void Rounds::run_ready() {
  for (Bits ready = 0; (ready = run_clients()) != 0;) {
    if (met_ != 0) begin_meeting(std::exchange(met_, 0), ready);
    if ((ready & ~gathered_) == 0 && std::popcount(gathered_) > 1) begin_meeting(gathered_, ready);
    if (meeting_.steps_left == 0 || (ready & ~meeting_.bystanders) == 0) meeting_ = {};
    Bits possible = ready & ~meeting_.bystanders;
    if ((possible & ~gathered_) != 0 && !last_yields_) possible &= ~gathered_;
    const TaskId usual = (possible & only(last_)) != 0 ? last_ : checking::next_in_turn(possible, last_);
    const TaskId task = chooser_->choose({checking::Choice::Kind::who_runs, last_, choices_++},
                                         {.usual = usual,
                                          .possible = possible,
                                          .unforced = possible,
                                          .yielding = std::exchange(last_yields_, false),
                                          .unlocked = true});
    if (task != last_ && (ready & only(last_)) != 0) ++preemptions_;
    last_ = task;
    gathered_ &= ~only(task);
    tasks_[task].watched.clear();
    tasks_[task].is_preempted = false;
    set_stops(task, ready);
    const guest::Event event = kernel_.give_turn(*tasks_[task].guest);
    if (event.kind == guest::Event::Kind::stop) note_stop(task, event);
    if (event.kind == guest::Event::Kind::give_up_cpu) last_yields_ = true;
    if (event.kind != guest::Event::Kind::stop) tasks_[task].yields = 0;
    if (tasks_[task].guest->has_ended) tasks_[task] = {};
  }
}

void Rounds::set_stops(TaskId task, Bits ready) {
  const bool meets = meeting_.steps_left > 0;
  const bool draws =
      !meets && gathered_ == 0 && !(style_.preempts_one && std::ranges::any_of(tasks_, &Task::is_preempted));
  const float units = 1 + static_cast<float>(stops_.steps) / kStepsOfUnit;
  for (std::size_t kind = 0; kind < guest::kStepKinds; ++kind) {
    const bool is_plain =
        kind == static_cast<int>(StepKind::plain) || kind == static_cast<int>(StepKind::in_page);
    stops_.is_stepped[kind] = meets && (meeting_.has_plain_steps || !is_plain);
    // Below a few dozen sites, each would be a stop every time.
    stops_.chance[kind] =
        !draws ? 0
               : style_.stops[kind] * units / (30.0F + static_cast<float>(stops_.conflicting_sites[kind]));
  }
  stops_.free_pauses = ready == only(task) ? kMaxFreePauses : (1U << std::min(tasks_[task].yields, 14)) - 1;
  stops_.watched = {};
  if (meets || style_.meetings == 0) return;
  for (const Task& other : tasks_) {
    for (const std::uint64_t word : other.watched) stops_.watch_slot(word) = word >> 3;
  }
}

void Rounds::note_stop(TaskId task, const guest::Event& stop) {
  Task& stopped = tasks_[task];
  switch (static_cast<StopReason>(stop.detail)) {
    case StopReason::drawn:
      last_yields_ = stopped.is_preempted = true;
      if (style_.gathers) {
        stops_.gathering_site = stop.value;
        gathered_ |= only(task);
        break;
      }
      stopped.watched = {stop.address};
      for (const std::uint64_t word : stops_.recent) {
        if (random_.below(2) == 0) stopped.watched.push_back(word);
      }
      break;
    case StopReason::watched:
      met_ = only(task);
      for (TaskId other = 0; other < checking::kMaxTasks; ++other) {
        const auto is_it = [&](std::uint64_t word) { return word >> 3 == stop.address >> 3; };
        if (std::erase_if(tasks_[other].watched, is_it) > 0) met_ |= only(other);
      }
      if (random_.below(3) == 0) met_ = 0;
      break;
    case StopReason::stepping:
      --meeting_.steps_left;
      break;
    case StopReason::woke:
      break;
    case StopReason::yields:
      last_yields_ = true;
      ++stopped.yields;
      meeting_.bystanders = 0;
      break;
  }
}

void Rounds::begin_meeting(Bits members, Bits ready) {
  const int steps = one_of(random_, {4, 8, 8, 16, 16, 32, 64}) * std::popcount(members) / 2;
  meeting_ = {ready & ~members, steps, random_.below(2) == 0};
  chooser_.emplace(random_, steps);
  style_.meetings = std::max(0, style_.meetings - 1);
  style_.gathers = style_.gathers && style_.meetings > 0;
  stops_.gathering_site = guest::Stops::kNoSite;
  gathered_ = 0;
  last_yields_ = false;
}

}  // namespace contend::postgres
