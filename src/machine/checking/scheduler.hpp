// Runs tasks as fibers on one thread, under the memory model. A Chooser decides who runs before each atomic
// access, and which store the access reads. Plain accesses need no such choice: if they race, the race
// detector says so in whichever order they ran, and if they do not, their order cannot matter.
//
// A task that spins is blocked until a word that it watches changes, and one that yields goes behind the
// others. Either runs again when no other task can, so a wrong guess about a loop only costs schedules.
//
// CheckingMachine puts the engine's interface on top of this, and SubjectMachine that of a user's code.
#pragma once

#include "machine/checking/race_detector.hpp"
#include "machine/checking/trace.hpp"
#include "machine/fiber.hpp"
#include "machine/stacks.hpp"

namespace contend::checking {

class Scheduler {
 public:
  // After this many steps without progress, tasks take turns and the Chooser is not asked. A run that still
  // does not end is therefore not the result of an unfair schedule.
  static constexpr int kFairAfter = 10000;

  // Effort measures the length of a run. A step is an atomic access, a fence or a call of the kernel.
  static constexpr std::uint64_t kEffortOfStep = 32;

  // In typed memory, an atomic word or a plain datum is only ever accessed whole and as what it is, and there
  // is no seq_cst. Much less then has to be recorded.
  enum class Memory { any_bytes, typed };

  explicit Scheduler(Memory memory = Memory::any_bytes);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  virtual ~Scheduler();

  // These describe the last run.
  const Outcome& outcome() const { return outcome_; }
  const Schedule& schedule() const { return schedule_; }
  const Race& race() const { return races_.race(); }
  int steps() const { return steps_; }
  const std::uint64_t& effort() const { return effort_; }
  Bits started() const { return started_; }
  Bits unfinished() const { return alive_; }

  // The task whose stack holds this address.
  std::optional<TaskId> stack_owner(const void* address) const {
    const std::uintptr_t index =
        (stacks_end_ - 1 - reinterpret_cast<std::uintptr_t>(address)) / Stacks::kSize;
    return index < kMaxTasks ? std::optional(kMaxTasks - 1 - static_cast<TaskId>(index)) : std::nullopt;
  }
  std::span<const std::byte> stack_of(TaskId task) const { return stacks_[task]; }

  // Returns the new event, or null if no trace is kept.
  Event* record(Event::Kind kind, const MemoryAccess& access = {}, std::string_view text = {}) {
    return trace_ == nullptr ? nullptr : add_event(kind, access, text);
  }
  bool keeps_trace() const { return trace_ != nullptr; }
  const void* caller_of(const void* code) const {
    return keeps_trace() && trace_->find_caller ? trace_->find_caller(code) : code;
  }

  // Stands for a stretch of computing or an I/O, during which others may well run.
  void long_step(const void* code);

 protected:
  using Kind = Event::Kind;
  using View = MemoryModel::View;

  struct Task {
    TaskId id = 0;
    int moment = 0;
    int changes = 0;  // by its own atomic writes, and by others' to the words that it watches
    int waits = 0;    // after the first few, it no longer waits free of charge in an exhaustive search
    bool just_resumed = true;  // it has been scheduled, and has taken no step since
    bool in_long_step = false;
    bool unlocked = false;
    const void* code = nullptr;  // of its last access
    Fiber fiber{};
  };

  // An atomic object, as an access finds it. It is valid until the task's next step or plain access.
  struct Target {
    const MemoryAccess& access;
    Granule& granule;
    AtomicObject& object;
    Word newest;
  };

  struct Reading {
    Word value;
    bool is_stale;
  };

  // ---- What a machine provides

  virtual void run_task(TaskId task) = 0;

  // No task can run, or `is_stalled_` is set. This must end the run, or leave a task that can run.
  virtual void handle_stall() = 0;

  // The effort has reached `effort_limit_`. This must end the run or raise the limit.
  virtual void handle_long_run() = 0;

  // Called for an access to memory that has no history, such as a freed block.
  virtual void check_untouched(const MemoryAccess& /*access*/) {}

  // ---- scheduling.cpp

  // The arguments must outlive the run.
  void begin(Chooser& chooser, Trace* trace);
  void start(TaskId task);
  void run();

  void spend(std::uint64_t effort) {
    if ((effort_ += effort) >= effort_limit_) [[unlikely]]
      handle_long_run();
  }
  void count_step(const void* code) {
    running_->code = code;
    ++steps_;
    spend(kEffortOfStep);
  }

  // A point at which another task may run first.
  void step(const void* code) {
    count_step(code);
    std::exchange(running_->just_resumed, false) ? void(++running_->moment) : reschedule();
    running_->unlocked = false;
  }

  void block();
  void spin(const MemoryAccess& word);
  void give_way();
  void make_ready(TaskId task) {
    ready_ |= only(task);
    spinning_ &= ~only(task);
  }

  int ask(Choice::Kind kind, const Answers& answers);

  [[noreturn]] void end_run(Outcome outcome);
  [[noreturn]] void end_with_failure(std::string_view message, const MemoryAccess& access);
  static Outcome all_asleep() { return {Verdict::deadlock, "every task that is left is asleep"}; }
  Outcome endless_run(std::uint64_t effort_without_change) const;

  // ---- accesses.cpp

  Target target_of(const MemoryAccess& access);

  // A load, a read-modify-write or a CAS. update(value) returns what is to be written, if anything.
  template <class Update>
  Reading read(const Target& target, View view, Kind kind, std::memory_order reading,
               std::memory_order writing, Update update);
  Reading read(const Target& target, View view, std::memory_order order);
  void write(const Target& target, Word value, std::memory_order order, bool comes_last);
  void order_memory(std::memory_order order, const void* code);
  void touch_plain(const MemoryAccess& access, bool writes);
  void touch_datum(const MemoryAccess& access, bool writes);  // in typed memory
  void free_memory(const MemoryAccess& block);

  // Decides which store is the object's last, before its bytes are read as plain data.
  void settle(AtomicObject& object, const void* code);

  Granule& granule_of(const MemoryAccess& access) {
    return granules_[is_typed_ ? ~access.begin() : access.begin() / Granule::kSize];
  }

  const bool is_typed_;
  MemoryModel memory_{!is_typed_};
  RaceDetector races_{memory_};
  Trace* trace_ = nullptr;
  bool mutes_repetition_ = false;  // the trace then leaves out accesses and spins

  std::array<Task, kMaxTasks> tasks_;
  Task* running_ = nullptr;
  Bits started_ = 0;
  Bits alive_ = 0;
  Bits ready_ = 0;
  Bits yielded_ = 0;   // ready, but behind the others
  Bits spinning_ = 0;  // not ready, but they run when no other task can
  bool is_stalled_ = false;

  int steps_ = 0;
  int fair_from_ = 0;  // a number of steps
  std::uint64_t effort_ = 0;
  std::uint64_t effort_limit_ = 0;
  std::uint64_t effort_at_change_ = 0;

 private:
  static void enter_task();
  void reschedule();
  TaskId choose_task();
  void switch_to(TaskId next);
  Event* add_event(Kind kind, const MemoryAccess& access, std::string_view text);
  int choose_age(Bits readable);
  void conclude(const Target& target, Kind kind, std::memory_order order, Word seen, Word stored,
                Event::Mark mark);
  [[noreturn]] void end_with_race(const MemoryAccess& access, bool writes);
  void notify_watchers(Granule& granule);
  template <class Visit>
  void each_part(const MemoryAccess& access, Visit visit);

  RunTable<Granule> granules_;
  Stacks stacks_{kMaxTasks};
  const std::uintptr_t stacks_end_ = reinterpret_cast<std::uintptr_t>(&stacks_[kMaxTasks - 1].back()) + 1;
  Fiber driver_;
  Chooser* chooser_ = nullptr;
  Outcome outcome_;
  Schedule schedule_;
};

template <class Update>
Scheduler::Reading Scheduler::read(const Target& target, View view, Kind kind, std::memory_order reading,
                                   std::memory_order writing, Update update) {
  const TaskId task = running_->id;
  ModificationOrder& stores = target.object.stores;
  int age = view.readable == 1 ? 0 : choose_age(view.readable);
  Word seen = target.newest;
  std::optional<Word> result;
  Event::Mark mark = Event::Mark::none;
  if (age > 0) {
    result = update(stores[age].value);
    const std::optional<int> admitted =
        memory_.admit(task, target.object, view, age, result ? writing : reading, result.has_value());
    age = admitted.value_or(0);
    if (admitted) {
      seen = stores[age].value;
      mark = age > 0 ? Event::Mark::stale : Event::Mark::reordered;
      target.access.write(stores[0].value);
    }
  }
  if (mark == Event::Mark::none) {
    if (!stores.is_decided()) stores.constrain(0, view.seen);
    result = update(seen);
  }
  if (result) {
    if (age == 0) target.access.write(*result);
    memory_.modify(task, target.object, age, *result, writing);
  } else {
    memory_.load(task, target.object, age, reading);
  }
  conclude(target, result ? Kind::modify : kind, result ? writing : reading, seen, result.value_or(seen),
           mark);
  return {seen, mark != Event::Mark::none};
}

}  // namespace contend::checking
