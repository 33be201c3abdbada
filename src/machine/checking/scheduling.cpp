// Who runs, who waits, and how a run ends.
#include <cerrno>

#include "machine/checking/scheduler.hpp"
#include "machine/port.hpp"
#include "support/random.hpp"

namespace contend::checking {
namespace {

constexpr std::size_t kMaxEvents = 400000;

// Otherwise two polling tasks could hand over to each other for ever within an exhaustive search's bound.
constexpr int kFreeWaits = 3;

constinit thread_local Scheduler* this_scheduler = nullptr;

}  // namespace

Scheduler::Scheduler(Memory memory) : is_typed_(memory == Memory::typed) {
  stacks_.watch_on_this_thread([](const char* message) {
    if (this_scheduler != nullptr && this_scheduler->running_ != nullptr)
      this_scheduler->end_with_failure(message, {.code = this_scheduler->running_->code});
  });
}

Scheduler::~Scheduler() {
  if (this_scheduler == this) this_scheduler = nullptr;
}

void Scheduler::begin(Chooser& chooser, Trace* trace) {
  this_scheduler = this;
  chooser_ = &chooser;
  trace_ = trace;
  memory_.reset();
  races_.reset();
  granules_.clear();
  schedule_.clear();
  outcome_.verdict = Verdict::ok;
  started_ = alive_ = ready_ = yielded_ = spinning_ = 0;
  is_stalled_ = mutes_repetition_ = false;
  steps_ = 0;
  fair_from_ = kFairAfter;
  effort_ = effort_at_change_ = 0;
}

void Scheduler::start(TaskId task) {
  const int moment = (started_ & only(task)) != 0 ? tasks_[task].moment : 0;
  tasks_[task] = {.id = task, .moment = moment};
  tasks_[task].fiber.prepare(stacks_[task], enter_task);
  memory_.start(task);
  started_ |= only(task);
  alive_ |= only(task);
  ready_ |= only(task);
}

void Scheduler::run() {
  const TaskId first = std::countr_zero(ready_);
  running_ = &tasks_[first];
  switch_to(ready_ == only(first) ? first
                                  : ask(Choice::Kind::who_runs, {first, ready_, ready_, false, false, true}));
  driver_.switch_to(running_->fiber);
}

void Scheduler::enter_task() {
  Scheduler& self = *this_scheduler;
  const TaskId task = self.running_->id;
  self.run_task(task);
  self.record(Kind::end, {}, "finishes");
  self.alive_ &= ~only(task);
  self.effort_at_change_ = self.effort_;
  self.block();
}

[[gnu::noinline]] void Scheduler::end_run(Outcome outcome) {
  outcome_ = std::move(outcome);
  machine::port::task_observer = nullptr;
  std::exchange(running_, nullptr)->fiber.switch_to(driver_);
  __builtin_unreachable();
}

void Scheduler::end_with_failure(std::string_view message, const MemoryAccess& access) {
  record(Kind::failure, access, message);
  end_run({Verdict::invariant, std::string(message)});
}

Outcome Scheduler::endless_run(std::uint64_t effort_without_change) const {
  if (effort_ - effort_at_change_ > effort_without_change)
    return {Verdict::deadlock, "every task that is left spins or sleeps, and nothing changes any more"};
  return {Verdict::livelock, "the tasks keep running and do not finish, even when they take fair turns"};
}

void Scheduler::long_step(const void* code) {
  if (running_ == nullptr) return;
  running_->just_resumed = false;
  running_->in_long_step = true;
  step(code);
  running_->in_long_step = false;
}

void Scheduler::block() {
  ready_ &= ~only(running_->id);
  reschedule();
  running_->just_resumed = true;
}

void Scheduler::spin(const MemoryAccess& word) {
  record(Kind::spin, word, "spins on");
  granule_of(word).watchers |= only(running_->id);
  spinning_ |= only(running_->id);
  block();
}

void Scheduler::give_way() {
  record(Kind::yield, {.code = running_->code}, "backs off");
  yielded_ |= only(running_->id);
  reschedule();
  running_->just_resumed = true;
}

[[gnu::flatten]] void Scheduler::reschedule() {
  Task& me = *running_;
  ++me.moment;
  if (ready_ == only(me.id) && (yielded_ | spinning_) == 0 && !is_stalled_) return;
  if ((ready_ | spinning_) == 0 || is_stalled_) handle_stall();
  switch_to(choose_task());
  if (running_ == &me) return;
  // What the C library has left there belongs to this task.
  const int error = std::exchange(errno, 0);
  me.fiber.switch_to(running_->fiber);
  errno = error;
}

TaskId Scheduler::choose_task() {
  const Task& me = *running_;
  const Bits eager = ready_ & ~yielded_;
  if (eager == 0) return next_in_turn(ready_ | spinning_, me.id);
  const bool goes_on = (eager & only(me.id)) != 0;
  const TaskId usual = goes_on ? me.id : next_in_turn(eager, me.id);
  // The turns are of uneven length, or two loops could keep each other out by running in step.
  if (steps_ >= fair_from_) return mix(steps_) % 4 != 0 ? usual : next_in_turn(ready_ | spinning_, me.id);
  if (ready_ == only(usual)) return usual;
  const Bits unforced = goes_on || me.waits > kFreeWaits ? only(usual) : eager;
  return ask(Choice::Kind::who_runs,
             {usual, ready_, unforced, (yielded_ & only(me.id)) != 0, me.in_long_step, me.unlocked});
}

// Each choice other than who runs next has a moment of its own.
int Scheduler::ask(Choice::Kind kind, const Answers& answers) {
  if (steps_ >= fair_from_) return answers.usual;
  if (kind != Choice::Kind::who_runs) ++running_->moment;
  const Choice choice{kind, running_->id, running_->moment};
  const int answer = chooser_->choose(choice, answers);
  if (answer != answers.usual) schedule_.push_back({choice, answer});
  return answer;
}

void Scheduler::switch_to(TaskId next) {
  make_ready(next);
  yielded_ &= ~only(next);
  running_ = &tasks_[next];
  if (trace_ != nullptr) machine::port::task_observer = &trace_->tasks[next];
}

// Of a very long run, the trace keeps the end.
[[gnu::noinline]] Event* Scheduler::add_event(Kind kind, const MemoryAccess& access, std::string_view text) {
  if (running_ == nullptr || (mutes_repetition_ && kind <= Kind::yield)) return nullptr;
  std::vector<Event>& events = trace_->events;
  if (events.size() == kMaxEvents) events.erase(events.begin(), events.begin() + kMaxEvents / 2);
  const std::vector<const char*>& scopes = trace_->tasks[running_->id].scopes;
  Event& event = events.emplace_back(
      Event{kind, access, running_->id, scopes.empty() ? nullptr : scopes.back(), std::string(text)});
  event.caller = caller_of(access.code);
  return &event;
}

}  // namespace contend::checking
