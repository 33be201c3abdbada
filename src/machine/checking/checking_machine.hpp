// The checking machine: tasks are fibers on one thread, and a Chooser decides who runs before each atomic
// access. Plain accesses need no such choice: if they race, the memory model says so in whichever order they
// ran, and if they do not, their order cannot matter.
//
// Spinning counts as waiting. A task that pauses on the word that it accessed last is blocked until that word
// changes. One that pauses on anything else yields. Either runs again when no other task can, so a wrong
// guess about what a loop waits for only costs extra schedules.
#pragma once

#include <array>
#include <string>

#include "machine/checking/memory_model.hpp"
#include "machine/checking/trace.hpp"
#include "machine/fiber.hpp"
#include "machine/stacks.hpp"
#include "support/random.hpp"

namespace contend::checking {

// The faults that are deliberately injected into a run.
struct InjectedFaults {
  std::string bug{};

  // The fences, acquire loads and release stores on this source line are treated as relaxed.
  std::string weakened_file{};  // the end of its path
  std::uint32_t weakened_line = 0;
};

class CheckingMachine final : public Machine {
 public:
  static constexpr int kSockets = 2;
  static constexpr int kCpus = 4;
  static constexpr int kMaxEngineTasks = 8;

  // From this step on, tasks take turns and the Chooser is not asked. A run that still does not end is
  // therefore not the result of an unfair schedule.
  static constexpr int kFairFromStep = 10000;
  static constexpr int kMaxSteps = 30000;

  CheckingMachine();
  ~CheckingMachine() override;

  // The machine that most recently began a run on this thread.
  static CheckingMachine& current();

  // Empties the arena and forgets the tasks. The arguments must outlive the run.
  void begin(Chooser& chooser, const InjectedFaults& faults, Trace* trace);

  Arena& arena() override { return arena_; }
  TaskId spawn(std::function<void()> body, int client, Observer* observer) override;

  // This machine has no clock, so it ignores the duration and runs to the end.
  State run_for(Duration duration) override;
  Duration now() const override { return Duration(steps_); }
  void end_rests() override {}
  void halt() override {}
  std::string failure() const override { return outcome_.message; }

  // ---- After a run

  const Outcome& outcome() const { return outcome_; }
  const Schedule& schedule() const { return schedule_; }
  int steps() const { return steps_; }
  int plain_accesses() const { return plain_accesses_; }
  bool met_bug() const { return met_bug_; }
  bool has_finished(TaskId task) const { return (finished_ & only(task)) != 0; }
  Site last_site(TaskId task) const { return tasks_[task].site; }
  int unconsumed_posts() const;

  // While this is set, each source line that orders memory is added to it once.
  void collect_fences(std::vector<Site>* fences) { fences_ = fences; }

  // ---- For scenarios

  // Stands for a stretch of computing or an I/O, during which others may well run.
  void take_long_step(Site site);

  // If a scenario sets this to N, the Nth checksum of its schedule is a long step.
  int checksums_until_long_step = 0;

  // As when a message arrives from outside: the task sees the stores of all who have passed a full fence.
  void see_fenced_stores() { memory_.see_fenced(running_->id); }

  bool keeps_trace() const { return trace_ != nullptr; }
  void note(std::string text) { record({.kind = Event::Kind::note, .text = std::move(text)}); }

  // ---- Behind port.hpp

  enum class Channel { semaphore, socket };

  void approach(const void* word, Site site);
  std::uint64_t load(const void* word, std::uint64_t newest, Order order, Site site);
  void store(const void* word, std::uint64_t before, std::uint64_t after, Order order, Site site);
  void swap(const void* word, std::uint64_t before, std::uint64_t after, Site site);
  void fence(Order order, Site site);
  void touch(const void* address, Touch touch, Site site);
  void touch_range(const void* address, std::size_t size, Touch touch, Site site);
  int pause(const void* word, int max, Site site);
  void yield();
  void wait(Channel channel, Site site);
  void post(Channel channel, TaskId task, Site site);
  [[noreturn]] void fail(const std::string& message, Site site);
  bool is_planted(const char* bug);
  void note_unlocked() { tasks_[current_task()].unlocked = running_ != nullptr; }
  TaskId current_task() const { return running_ != nullptr ? running_->id : 0; }
  Random& random() { return tasks_[current_task()].random; }

 private:
  struct Semaphore {
    int count = 0;
    bool awaited = false;
    VectorClocks posted;
  };

  struct Task {
    TaskId id = 0;
    std::function<void()> body{};
    Fiber fiber{};
    Random random{};
    Site site{};
    int moment = 0;
    bool just_resumed = true;  // it has been scheduled, and has taken no step since
    const void* last_word = nullptr;
    bool read_stale = false;  // since its last pause
    bool in_long_step = false;
    bool unlocked = false;
    bool has_given_up = false;
    int skipped_pauses = 0;
    std::array<Semaphore, 2> channels{};
  };

  static void run_task();
  void count_step(Site site);
  void count_plain_access(Site site);
  void step(Site site);
  void block();
  void reschedule();
  TaskId choose_task(TaskId me);
  int ask(Choice::Kind kind, const Answers& answers);
  void switch_to(TaskId next);
  [[noreturn]] void end_run(Outcome outcome);
  bool gives_up();

  std::size_t offset_of(const void* address, Site site);
  Order in_effect(Order order, Site site);
  void changed(const void* word);
  void check_race(TaskId rival);
  void record(Event event);

  Arena arena_;
  MemoryModel memory_;
  Stacks stacks_;
  Fiber driver_;
  std::array<Task, kMaxTasks> tasks_;
  int task_count_ = 0;
  Task* running_ = nullptr;

  Bits ready_ = 0;
  Bits yielded_ = 0;   // ready, but behind the others
  Bits spinning_ = 0;  // not ready until their last word changes
  Bits finished_ = 0;

  Chooser* chooser_ = nullptr;
  const InjectedFaults* faults_ = nullptr;
  Trace* trace_ = nullptr;
  std::vector<Site>* fences_ = nullptr;

  Outcome outcome_;
  Schedule schedule_;
  int steps_ = 0;
  int last_change_ = 0;
  int plain_accesses_ = 0;
  bool met_bug_ = false;
};

}  // namespace contend::checking
