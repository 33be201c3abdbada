// Who runs, who waits, and how a run ends.
#include <bit>
#include <stdexcept>

#include "machine/checking/checking_machine.hpp"
#include "machine/port.hpp"
#include "support/errors.hpp"

namespace contend::checking {
namespace {

constexpr std::size_t kArenaBytes = 8 << 20;

constexpr int kMaxPlainAccesses = 1 << 19;

// This is more pauses than most bounded spins make, but too few for a spinlock to be reported as stuck.
constexpr int kPausesOfGivingUp = 200;

constinit thread_local CheckingMachine* this_machine = nullptr;

}  // namespace

CheckingMachine::CheckingMachine() : arena_(kArenaBytes), memory_(arena_.capacity()), stacks_(kMaxTasks) {
  stacks_.watch_on_this_thread([](const char* message) {
    if (this_machine != nullptr && this_machine->running_ != nullptr)
      this_machine->fail(message, this_machine->running_->site);
  });
}

CheckingMachine::~CheckingMachine() {
  if (this_machine == this) this_machine = nullptr;
}

CheckingMachine& CheckingMachine::current() { return *this_machine; }

void CheckingMachine::begin(Chooser& chooser, const InjectedFaults& faults, Trace* trace) {
  this_machine = this;
  chooser_ = &chooser;
  faults_ = &faults;
  trace_ = trace;
  arena_.reset();
  checksums_until_long_step = 0;
  memory_.reset();
  task_count_ = steps_ = last_change_ = plain_accesses_ = 0;
  ready_ = yielded_ = spinning_ = finished_ = 0;
  met_bug_ = false;
  outcome_ = {};
  schedule_.clear();
}

TaskId CheckingMachine::spawn(std::function<void()> body, int /*client*/, Observer* /*observer*/) {
  if (task_count_ == kMaxEngineTasks) throw std::length_error("the checking machine runs at most 8 tasks");
  const TaskId id = task_count_++;
  tasks_[id] = {.id = id, .body = std::move(body), .random = Random(0, id)};
  tasks_[id].fiber.prepare(stacks_[id], run_task);
  ready_ |= only(id);
  return id;
}

Machine::State CheckingMachine::run_for(Duration /*duration*/) {
  if (ready_ != 0) {
    running_ = &tasks_[0];
    switch_to(std::has_single_bit(ready_) ? 0 : ask(Choice::Kind::who_runs, {0, ready_, ready_}));
    driver_.switch_to(running_->fiber);
  }
  if (outcome_.verdict == Verdict::ok) return State::finished;
  return outcome_.verdict == Verdict::deadlock ? State::stuck : State::failed;
}

void CheckingMachine::run_task() {
  CheckingMachine& self = current();
  Task& me = *self.running_;
  // Do not switch fibers inside the catch block, because the exception would never be released.
  try {
    me.body();
  } catch (const std::exception& error) {
    self.outcome_ = {Verdict::invariant, error.what()};
  }
  if (self.outcome_.verdict != Verdict::ok) self.end_run(std::move(self.outcome_));
  self.record({Event::Kind::end});
  self.finished_ |= only(me.id);
  self.last_change_ = self.steps_;
  self.block();
}

void CheckingMachine::end_run(Outcome outcome) {
  outcome_ = std::move(outcome);
  machine::port::task_observer = nullptr;
  std::exchange(running_, nullptr)->fiber.switch_to(driver_);
  __builtin_unreachable();
}

void CheckingMachine::fail(const std::string& message, Site site) {
  if (running_ == nullptr) throw Finding(message);
  running_->site = site;
  record({.kind = Event::Kind::failure, .site = site, .text = message});
  end_run({Verdict::invariant, message});
}

void CheckingMachine::count_step(Site site) {
  running_->site = site;
  if (++steps_ < kMaxSteps) return;
  if (steps_ - last_change_ > kFairFromStep)
    end_run({Verdict::deadlock, "every task that is left spins or sleeps, and nothing changes any more"});
  end_run({Verdict::livelock, "the tasks keep running and do not finish, even when they take fair turns"});
}

// Limits plain accesses, so that a task or an audit that walks a cyclic list comes to an end.
void CheckingMachine::count_plain_access(Site site) {
  if (++plain_accesses_ != kMaxPlainAccesses) return;
  if (running_ == nullptr) throw Finding("building or auditing the scenario does not come to an end");
  running_->site = site;
  end_run({Verdict::livelock, "a task keeps going over plain data and does not finish"});
}

void CheckingMachine::step(Site site) {
  count_step(site);
  if (std::exchange(running_->just_resumed, false)) {
    ++running_->moment;
  } else {
    reschedule();
  }
  running_->unlocked = false;
}

void CheckingMachine::take_long_step(Site site) {
  if (running_ == nullptr) return;
  running_->just_resumed = false;
  running_->in_long_step = true;
  step(site);
  running_->in_long_step = false;
}

void CheckingMachine::block() {
  ready_ &= ~only(running_->id);
  reschedule();
  running_->just_resumed = true;
}

void CheckingMachine::reschedule() {
  Task& me = *running_;
  ++me.moment;
  if ((ready_ | spinning_) == 0) {
    if (std::popcount(finished_) == task_count_) end_run({});
    end_run({Verdict::deadlock, "every task that is left is asleep"});
  }
  switch_to(choose_task(me.id));
  if (running_ != &me) me.fiber.switch_to(running_->fiber);
}

TaskId CheckingMachine::choose_task(TaskId me) {
  const Bits eager = ready_ & ~yielded_;
  if (eager == 0) return next_in_turn(ready_ | spinning_, me);
  const bool goes_on = (eager & only(me)) != 0;
  if (steps_ >= kFairFromStep)
    return goes_on && mix(steps_) % 4 != 0 ? me : next_in_turn(ready_ | spinning_, me);
  const TaskId usual = goes_on ? me : next_in_turn(eager, me);
  if (ready_ == only(usual)) return usual;
  return ask(Choice::Kind::who_runs, {usual, ready_, goes_on ? only(me) : eager, (yielded_ & only(me)) != 0,
                                      running_->in_long_step, running_->unlocked});
}

int CheckingMachine::ask(Choice::Kind kind, const Answers& answers) {
  if (steps_ >= kFairFromStep) return answers.usual;
  const Choice choice{kind, running_->id, running_->moment};
  const int answer = chooser_->choose(choice, answers);
  if (answer != answers.usual) schedule_.push_back({choice, answer});
  return answer;
}

void CheckingMachine::switch_to(TaskId next) {
  ready_ |= only(next);
  yielded_ &= ~only(next);
  spinning_ &= ~only(next);
  running_ = &tasks_[next];
  if (trace_ != nullptr) machine::port::task_observer = &trace_->tasks[next];
}

bool CheckingMachine::gives_up() {
  Task& me = *running_;
  ++me.moment;
  if (!me.has_given_up) me.has_given_up = ask(Choice::Kind::give_up, {0, 0b11, 0b01}) == 1;
  return me.has_given_up && me.skipped_pauses++ < kPausesOfGivingUp;
}

int CheckingMachine::pause(const void* word, int max, Site site) {
  if (running_ == nullptr) {
    count_plain_access(site);
    return max;
  }
  count_step(site);
  Task& me = *running_;
  // A store does not stay unseen for ever, so the loop gets to look again.
  if (std::exchange(me.read_stale, false)) {
    memory_.see_all(me.id);
    return 1;
  }
  if (gives_up()) return max;
  if (me.last_word != word) {
    yield();
    return 1;
  }
  record({Event::Kind::spin, site, word});
  spinning_ |= only(me.id);
  block();
  return 1;
}

void CheckingMachine::yield() {
  if (running_ == nullptr) return;
  count_step(running_->site);
  record({Event::Kind::yield, running_->site});
  yielded_ |= only(running_->id);
  reschedule();
  running_->just_resumed = true;
}

void CheckingMachine::wait(Channel channel, Site site) {
  if (running_ == nullptr) throw Finding("a lock is still taken after every task has finished");
  Semaphore& semaphore = running_->channels[static_cast<std::size_t>(channel)];
  count_step(site);
  if (semaphore.count == 0) {
    record({Event::Kind::sleep, site});
    semaphore.awaited = true;
    block();
  }
  --semaphore.count;
  memory_.acquire(running_->id, semaphore.posted);
  record({Event::Kind::wake, site});
}

void CheckingMachine::post(Channel channel, TaskId task, Site site) {
  if (running_ == nullptr || task < 0 || task >= task_count_)
    fail("a task that is not running was woken", site);
  step(site);
  Semaphore& semaphore = tasks_[task].channels[static_cast<std::size_t>(channel)];
  memory_.release(running_->id, semaphore.posted);
  ++semaphore.count;
  last_change_ = steps_;
  if (std::exchange(semaphore.awaited, false)) ready_ |= only(task);
  record({.kind = Event::Kind::post, .site = site, .after = static_cast<std::uint64_t>(task)});
}

int CheckingMachine::unconsumed_posts() const {
  int posts = 0;
  for (TaskId task = 0; task < task_count_; ++task) posts += tasks_[task].channels.front().count;
  return posts;
}

}  // namespace contend::checking
