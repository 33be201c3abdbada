// Which client of a subject runs, and how a run ends.
#include <bit>

#include "checker/subject_machine.hpp"

namespace contend::checking {
namespace {

// A run is stuck when no operation has finished for this many steps. No bounded spin should be as long.
constexpr std::uint64_t kPatience = 1 << 21;
constexpr std::uint64_t kShortPatience = 1 << 15;

constexpr std::size_t kMaxEvents = 200000;

constinit thread_local SubjectMachine* this_machine = nullptr;

}  // namespace

SubjectMachine::SubjectMachine(instrument::Image& image, const abi::Definition& definition, void* object)
    : image_(image), definition_(definition), object_(object) {
  stacks_.watch_on_this_thread([](const char* message) {
    if (this_machine != nullptr && this_machine->running_ != nullptr) this_machine->fail(message, nullptr);
  });
}

SubjectMachine::~SubjectMachine() {
  if (this_machine == this) this_machine = nullptr;
}

Outcome SubjectMachine::run(const SubjectPlot& plot, RunPurpose purpose, Chooser& chooser,
                            SubjectTrace* trace) {
  plot_ = &plot;
  purpose_ = purpose;
  chooser_ = &chooser;
  trace_ = trace;
  memory_.reset();
  races_.reset();
  const int clients = static_cast<int>(plot.operations.size());
  for (TaskId id = 0; id < clients; ++id) {
    tasks_[id] = {.id = id};
    tasks_[id].fiber.prepare(stacks_[id], run_task);
  }
  alive_ = ready_ = only(clients) - 1;
  yielded_ = spinning_ = timed_ = idle_ = 0;
  sleepers_.clear();
  watchers_.clear();
  stalls_ = {.keeps_idle = plot.is_uneven};
  ending_ = {};
  schedule_.clear();
  clock_ = {};
  steps_ = 0;
  effort_ = effort_at_change_ = effort_at_progress_ = 0;

  running_ = tasks_.data();
  switch_to(
      ask(Choice::Kind::who_runs, {.usual = 0, .possible = ready_, .unforced = ready_, .unlocked = true}));
  current = this_machine = this;
  driver_.switch_to(running_->fiber);
  current = nullptr;
  return outcome_;
}

void SubjectMachine::run_task() {
  SubjectMachine& self = *this_machine;
  Task& me = *self.running_;
  const SubjectPlot& plot = *self.plot_;
  Client client(me.id, static_cast<int>(plot.operations.size()), Random(plot.seed, me.id).next());
  while (me.operations < plot.operations[me.id]) self.run_operation(client);
  while (self.stalls_.keeps_idle) {
    self.record({Kind::share_done});
    self.idle_ |= only(me.id);
    self.block();
    if (self.stalls_.keeps_idle) self.run_operation(client);
  }
  self.image_.end_task(me.id);
  self.record({Kind::end});
  self.alive_ &= ~only(me.id);
  self.block();
}

void SubjectMachine::run_operation(Client& client) {
  Task& me = *running_;
  record({.kind = Kind::operation, .after = static_cast<Word>(me.operations + 1)});
  definition_.run(object_, client, 1);
  if (stalls_.tests_sleepers)
    end_stuck(Verdict::deadlock,
              "a wake-up was lost: every task that is left is asleep, though one of them could go on");
  ending_.a_sleep_ended |= me.attempt.was_woken_early;
  if (me.operations++ < plot_->operations[me.id]) stalls_.trace_length.reset();
  ending_.somebody_waited |= me.attempt.waits > 0;
  me.attempt = {};
  me.sightings.clear();
  stalls_.waits = 0;
  effort_at_change_ = effort_at_progress_ = effort_;
}

void SubjectMachine::spend(std::uint64_t effort) {
  effort_ += effort;
  const std::uint64_t patience = (purpose_ == RunPurpose::check ? kPatience : kShortPatience) * kEffortOfStep;
  const bool spins_on = running_->attempt.spins_left > 0;
  if (effort_ - effort_at_progress_ < (spins_on ? kPatience * kEffortOfStep : patience)) [[likely]]
    return;
  if (effort_ - effort_at_change_ > patience / 2)
    end_stuck(Verdict::deadlock, "every task that is left spins or sleeps, and nothing changes any more");
  end_stuck(Verdict::livelock,
            "the tasks keep running and no operation finishes, even when they take fair turns");
}

void SubjectMachine::step(CodeAddress code) {
  Task& me = *running_;
  me.code = code;
  ++steps_;
  spend(kEffortOfStep);
  if (std::exchange(me.just_resumed, false)) {
    ++me.moment;
  } else {
    reschedule();
  }
  me.attempt.has_stepped = true;
  me.effort_at_step = effort_;
}

void SubjectMachine::block() {
  ready_ &= ~only(running_->id);
  reschedule();
  running_->just_resumed = true;
}

void SubjectMachine::reschedule() {
  Task& me = *running_;
  ++me.moment;
  if ((ready_ | spinning_) == 0 || stalls_.waits >= kWaitsOfStall) handle_stall();
  switch_to(choose_task());
  if (running_ != &me) me.fiber.switch_to(running_->fiber);
}

// While this is true, tasks take turns and the Chooser is not asked. A run that still does not end is
// therefore not the result of an unfair schedule.
bool SubjectMachine::takes_turns() const {
  return steps_ >= CheckingMachine::kFairFromStep || stalls_.waits >= kWaitsOfStall ||
         stalls_.extra_operations > 0 || stalls_.has_woken_all;
}

TaskId SubjectMachine::choose_task() {
  const Task& me = *running_;
  const Bits eager = ready_ & ~yielded_;
  if (eager == 0) return next_in_turn(ready_ | spinning_, me.id);
  const bool goes_on = (eager & only(me.id)) != 0;
  const TaskId usual = goes_on ? me.id : next_in_turn(eager, me.id);
  // The turns are of uneven length, or two loops could keep each other out by running in step.
  if (takes_turns()) return mix(steps_) % 4 != 0 ? usual : next_in_turn(ready_ | spinning_, me.id);
  if (ready_ == only(usual)) return usual;
  // Only the first few waits are free choices. Otherwise two polling tasks could hand over to each other
  // forever without using up the bound of an exhaustive search.
  constexpr int kFreeWaits = 3;
  const Bits unforced = goes_on || me.attempt.waits > kFreeWaits ? only(usual) : eager;
  const bool waits = ((yielded_ | spinning_) & only(me.id)) != 0;
  return ask(Choice::Kind::who_runs,
             {usual, ready_, unforced, waits, me.in_long_step, !me.attempt.has_stepped});
}

int SubjectMachine::ask(Choice::Kind kind, const Answers& answers) {
  if (takes_turns()) return answers.usual;
  const Choice choice{kind, running_->id, running_->moment};
  const int answer = chooser_->choose(choice, answers);
  if (answer != answers.usual) schedule_.push_back({choice, answer});
  return answer;
}

bool SubjectMachine::takes_unusual_course() {
  ++running_->moment;
  return ask(Choice::Kind::unusual, {0, 0b11, 0b01}) == 1;
}

void SubjectMachine::switch_to(TaskId next) {
  ready_ |= only(next);
  yielded_ &= ~only(next);
  spinning_ &= ~only(next);
  running_ = &tasks_[next];
}

void SubjectMachine::end_run(Outcome outcome) {
  outcome_ = std::move(outcome);
  std::exchange(running_, nullptr)->fiber.switch_to(driver_);
  __builtin_unreachable();
}

// The trace leaves out the failed attempts to end the stall, since they do not explain it.
void SubjectMachine::end_stuck(Verdict verdict, const char* message) {
  if (trace_ != nullptr && stalls_.trace_length) trace_->resize(*stalls_.trace_length);
  outcome_ = {verdict, message};
  if (stalls_.extra_operations > 0 && stalls_.trace_length)
    outcome_.message += "; more operations by the others do not help";
  end_run(std::move(outcome_));
}

void SubjectMachine::fail(const char* message, CodeAddress code) {
  record({Kind::failure, {.code = code}});
  end_run({Verdict::invariant, message});
}

// Of a long wait, only the beginning is kept.
void SubjectMachine::record(SubjectEvent event) {
  if (trace_ == nullptr) return;
  const bool is_repeated = event.kind < Kind::sleep && stalls_.waits > 2 * kWaitsOfStall;
  if ((is_repeated || trace_->size() >= kMaxEvents) && event.kind != Kind::failure && !ending_.race) return;
  event.task = running_->id;
  event.waits = stalls_.waits;
  trace_->push_back(event);
}

}  // namespace contend::checking
