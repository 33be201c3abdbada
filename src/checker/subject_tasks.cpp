// What the clients, the main task and a subject's own threads do, and when a run has gone on for too long.
#include <fmt/format.h>

#include "checker/subject_machine.hpp"

namespace contend::checking {
namespace {

// A run is stuck when it makes no progress for this many steps. No bounded spin should be as long.
constexpr std::uint64_t kPatience = Scheduler::kEffortOfStep << 21;
constexpr std::uint64_t kShortPatience = Scheduler::kEffortOfStep << 15;

// The first threads get numbers of their own. A later one takes over the number of one that has ended, and is
// then ordered after it.
constexpr int kTasksBeforeReuse = 8;

std::uint64_t patience_for(RunPurpose purpose) {
  return purpose == RunPurpose::check || purpose == RunPurpose::measure ? kPatience : kShortPatience;
}

}  // namespace

const Outcome& SubjectMachine::run(const SubjectPlot& plot, RunPurpose purpose, Chooser& chooser,
                                   Trace* trace) {
  begin(chooser, trace);
  plot_ = &plot;
  purpose_ = purpose;
  clients_ = only(static_cast<int>(plot.operations.size())) - 1;
  timed_ = idle_ = 0;
  sleepers_.clear();
  memory_.clear(finished_);
  stalls_ = {.keeps_idle = plot.is_uneven};
  ending_ = {};
  clock_ = {};
  effort_at_wait_ = effort_at_new_data_ = 0;
  note_progress();
  if (clients_ == 0 || !subject.is_built || subject.image->has_postponed_threads()) {
    add_task(main_task());
  } else {
    for (TaskId client = 0; client < main_task(); ++client) add_task(client);
  }
  current = this;
  Scheduler::run();
  current = nullptr;
  if (purpose == RunPurpose::measure && outcome().verdict == Verdict::ok) usual_effort_ = effort_;
  return outcome();
}

void SubjectMachine::add_task(TaskId task) {
  start(task);
  Thread& thread = threads_[task];
  thread.operations = thread.clock_readings = 0;
  thread.futex = nullptr;
}

void SubjectMachine::add_child(TaskId task) {
  VectorClock inherited;
  memory_.release(running_->id, inherited);
  add_task(task);
  memory_.acquire(task, inherited);
}

void SubjectMachine::start_task(void (*body)(void*), void* argument, CodeAddress code) {
  const Bits free = ~(alive_ | clients_ | only(main_task()));
  const Bits preferred = free & (only(kTasksBeforeReuse) - 1) & ~started_;
  ending_.has_too_many_threads = free == 0;
  if (free == 0) end_run({});
  const TaskId thread = std::countr_zero(preferred != 0 ? preferred : free);
  add_child(thread);
  threads_[thread].body = {body, argument};
  if (keeps_trace()) record(Kind::wake, {.code = code}, "starts " + task_name(thread));
  running_->just_resumed = false;
  effort_at_change_ = effort_at_new_data_ = effort_;
}

void SubjectMachine::run_task(TaskId task) {
  begin_attempt();
  if (task == main_task()) return run_main();
  is_client() ? run_client() : own().body.run(own().body.argument);
}

void SubjectMachine::run_client() {
  const TaskId id = task();
  Client client(id, main_task(), Random(plot_->seed, id).next());
  while (own().operations < plot_->operations[id]) run_operation(client);
  while (stalls_.keeps_idle) {
    record(Kind::end, {}, "has no more to do");
    idle_ |= only(id);
    block();
    if (stalls_.keeps_idle) run_operation(client);
  }
  subject.image->end_task(id);
  memory_.release(id, finished_);
  if ((alive_ & clients_) != only(id)) return;
  ending_.needs_audit = started_ == clients_;
  if (ending_.needs_audit) {
    for (const std::unique_ptr<AtomicObject>& object : memory_.objects()) settle(*object, nullptr);
  } else {
    (alive_ & only(main_task())) != 0 ? make_ready(main_task()) : add_task(main_task());
  }
}

void SubjectMachine::run_operation(Client& client) {
  Thread& me = own();
  if (keeps_trace()) {
    const bool is_extra = me.operations >= plot_->operations[task()];
    record(Kind::note, {},
           fmt::format("operation {}{}", me.operations + 1, is_extra ? ", added because others wait" : ""));
  }
  subject.definition->run(subject.object, client, 1);
  if (stalls_.tests_sleepers) {
    end_stuck({Verdict::deadlock,
               "a wake-up was lost: every task that is left is asleep, though one of them could go on"});
  }
  ending_.a_sleep_ended |= me.attempt.was_woken_early;
  if (me.operations++ < plot_->operations[task()]) {
    stalls_.trace_length.reset();
    stalls_.since_progress = 0;
  }
  me.clock_readings = 0;
  begin_attempt();
  note_progress();
}

void SubjectMachine::run_main() {
  const abi::Definition& definition = *subject.definition;
  if (started_ == only(main_task())) {
    subject.image->start_postponed_threads();
    if (Client nobody(0, 1, 0); clients_ == 0) return definition.run(subject.object, nobody, 1);
    record(Kind::note, {}, "builds the subject");
    if (!subject.is_built) definition.construct(subject.object);
    for (TaskId client = 0; client < main_task(); ++client) add_child(client);
    note_progress();
    record(Kind::end, {}, "starts the clients, and waits for them");
    block();
  }
  memory_.acquire(task(), finished_);
  begin_attempt();
  note_progress();
  record(Kind::note, {}, "audits the subject");
  definition.audit(subject.object);
  record(Kind::note, {}, "destroys the subject");
  definition.destroy(subject.object);
  end_run({});
}

void SubjectMachine::finish(CodeAddress code) {
  if (clients_ != 0) fail("the subject called exit", code);
  end_run({});
}

void SubjectMachine::begin_attempt() {
  Thread& me = own();
  me.attempt = {};
  me.sightings.clear();
  me.effort_at_step = effort_;
  running_->waits = 0;
  running_->unlocked = true;
}

void SubjectMachine::end_stall() {
  stalls_.waits = 0;
  is_stalled_ = mutes_repetition_ = false;
  fair_from_ = 0;
}

void SubjectMachine::note_progress() {
  end_stall();
  effort_at_change_ = effort_;
  effort_limit_ = effort_ + patience_for(purpose_);
  const int usual =
      purpose_ == RunPurpose::measure ? kLongestProgram : static_cast<int>(2 * usual_effort_ / kEffortOfStep);
  if (stalls_.extra_operations == 0 && !stalls_.has_woken_all) fair_from_ = steps_ + kFairAfter + usual;
}

// A program has no operations by which to tell its progress. It may go on while it writes new data, for
// several times as long as it usually takes.
void SubjectMachine::handle_long_run() {
  const std::uint64_t patience = patience_for(purpose_);
  const bool is_measured = purpose_ == RunPurpose::measure;
  const bool is_busy = clients_ == 0 && effort_ - effort_at_new_data_ < patience / 2 &&
                       (is_measured || effort_ < 8 * usual_effort_);
  if (!is_busy && own().attempt.spins_left == 0) end_stuck(endless_run(patience / 2));
  ending_.was_cut_short = (is_measured && effort_ > kLongestProgram * kEffortOfStep) ||
                          std::chrono::steady_clock::now() > deadline_;
  if (ending_.was_cut_short) end_run({});
  if (purpose_ == RunPurpose::check || effort_ - effort_at_change_ > kPatience) own().attempt.spins_left = 0;
  effort_limit_ = effort_ + patience / 2;
}

// The trace leaves out the failed attempts to end the stall, since they do not explain it.
void SubjectMachine::end_stuck(Outcome outcome) {
  if (trace_ != nullptr && stalls_.trace_length && *stalls_.trace_length < trace_->events.size())
    trace_->events.resize(*stalls_.trace_length);
  if (stalls_.extra_operations > 0 && stalls_.trace_length)
    outcome.message += "; more operations by the others do not help";
  end_run(std::move(outcome));
}

}  // namespace contend::checking
