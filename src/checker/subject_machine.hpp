// The checking machine for subjects. As for the engine, the clients are fibers on one thread, and a Chooser
// decides who runs before each atomic access. But a subject does not say when it waits, or whether it may
// wait for ever.
//
// A client that keeps making the same access with the same result is spinning. It stands still until a word
// that it has been looking at changes, or until nobody else can run. The Chooser may also let it spin on, so
// that a bounded spin runs out. A wrong guess about a loop therefore only costs schedules.
//
// The run has stalled when all the clients that are inside an operation sleep or keep waiting. In some
// subjects a client may legitimately wait for further operations, as a consumer does (see
// SubjectPlot::is_uneven). The clients that have finished their own operations then run extra ones.
#pragma once

#include <optional>
#include <unordered_map>

#include "checker/subject_trace.hpp"
#include "instrument/image.hpp"
#include "machine/checking/checking_machine.hpp"
#include "machine/checking/race_detector.hpp"

namespace contend::checking {

struct SubjectPlot {
  std::uint32_t seed = 0;
  std::vector<int> operations{};  // for each client
  bool is_uneven = false;         // a client can be left waiting even if the operations run one at a time
  bool sleeps_may_end = false;  // an operation that is woken for no reason may finish without sleeping again
};

enum class RunPurpose {
  check,
  shrink,                // gives up sooner on a run that does not end
  find_endless_spins,    // lets each spin go on, and remembers those that never run out
  find_stall,            // ends at the first stall that more operations might end
  find_sleeps_that_end,  // the same, and wakes each sleeper at once
};

class SubjectMachine final : public instrument::Runtime {
 public:
  using Access = instrument::Access;
  using CodeAddress = instrument::CodeAddress;
  using Word = instrument::Word;

  // What else a run has found out.
  struct Ending {
    bool is_at_rest = false;  // every client has finished, so the subject can be audited
    bool somebody_waited = false;
    bool stalled = false;
    bool a_sleep_ended = false;
    std::optional<RaceDetector::Race> race{};
  };

  SubjectMachine(instrument::Image& image, const abi::Definition& definition, void* object);
  ~SubjectMachine() override;

  // The image must be as it was when the subject had just been built.
  Outcome run(const SubjectPlot& plot, RunPurpose purpose, Chooser& chooser, SubjectTrace* trace);

  // Of the last run.
  const Ending& ending() const { return ending_; }
  const Schedule& schedule() const { return schedule_; }
  int steps() const { return steps_; }
  std::uint64_t effort() const { return effort_ / kEffortOfStep; }

  std::span<const std::byte> stack_of(TaskId client) const { return stacks_[client]; }

  // ---- The runtime

  void touch(const Access& access, bool writes) override;
  Word load(const Access& access, std::memory_order order) override;
  void store(const Access& access, Word value, std::memory_order order) override;
  Word modify(const Access& access, instrument::Operation operation, Word operand,
              std::memory_order order) override;
  bool compare_exchange(const Access& access, Word& expected, Word desired, std::memory_order success,
                        std::memory_order failure, bool weak) override;
  void fence(std::memory_order order, CodeAddress code) override;
  Woken futex_wait(const Access& word, std::uint32_t expected, std::optional<Duration> timeout,
                   std::uint32_t bits) override;
  int futex_wake(const Access& word, int max, std::uint32_t bits) override;
  void start_task(void (* /*body*/)(void*), void* /*argument*/, CodeAddress code) override {
    fail("the subject starts a thread", code);
  }
  void work(Duration duration, CodeAddress code) override;
  void pause(CodeAddress code) override;
  void yield(CodeAddress code) override;
  void sleep(Duration duration, CodeAddress code) override;
  Duration now() override;
  int task() const override { return running_->id; }
  int cpu() const override { return running_->id; }
  void allocated(const Access& block) override;
  void freed(const Access& block) override;
  [[noreturn]] void fail(const char* message, CodeAddress code) override;

 private:
  using Kind = SubjectEvent::Kind;
  using Object = CppMemoryModel::Object;

  // A step is an atomic access, a fence or a call of the kernel. A PAUSE counts as 1.
  static constexpr std::uint64_t kEffortOfStep = 32;
  static constexpr std::uint64_t kEffortOfPlainAccess = 8;

  // After this many waits, during which no operation has finished, the run has stalled.
  static constexpr int kWaitsOfStall = 48;

  // What one instruction has observed at one address during the current operation.
  struct Sighting {
    Word before = 0;
    Word after = 0;
    int total = 0;
    int repeats = 0;  // in a row, with the same values and no change to any word that the task watches
    int stale = 0;
    int changes = 0;  // Task::changes at the time
  };

  // The state of one operation. It is reset when the operation ends.
  struct Attempt {
    int spin_offers = 0;
    bool may_spin_on = true;
    int spins_left = 0;          // while it spins on
    int spins_left_at_news = 0;  // when it last made an access that it had not made before
    CodeAddress spin_start = nullptr;
    int waits = 0;
    int breaks = 0;
    int spurious_failures = 0;
    int early_wakes = 0;
    int clock_readings = 0;
    bool has_stepped = false;
    bool was_woken_early = false;  // and has not slept since
  };

  struct Task {
    TaskId id = 0;
    Fiber fiber{};
    int moment = 0;
    int operations = 0;        // that it has finished
    bool just_resumed = true;  // it has been scheduled, and has taken no step since
    bool in_long_step = false;
    CodeAddress code = nullptr;  // of its last access
    Attempt attempt{};
    std::unordered_map<std::uint64_t, Sighting> sightings{};
    int changes = 0;  // by others, to the words that it watches
    std::uint64_t effort_at_step = 0;
    const void* futex = nullptr;  // while it sleeps and has not been woken
  };

  // ---- subject_scheduling.cpp
  static void run_task();
  void run_operation(Client& client);
  void spend(std::uint64_t effort);
  void step(CodeAddress code);
  void block();
  void reschedule();
  TaskId choose_task();
  bool takes_turns() const;
  int ask(Choice::Kind kind, const Answers& answers);
  bool takes_unusual_course();
  void switch_to(TaskId next);
  [[noreturn]] void end_run(Outcome outcome);
  [[noreturn]] void end_stuck(Verdict verdict, const char* message);
  void record(SubjectEvent event);

  // ---- subject_waiting.cpp
  void wait_for_others(Kind how, const Access& access);
  bool spins_on(const Access& access);
  void changed(const void* word);
  bool sleep_on(const Access& word, std::optional<Duration> timeout);
  void wake(TaskId sleeper);
  void handle_stall();
  bool ask_for_more(Bits waiting);
  void let_time_pass(Duration duration);

  // ---- subject_accesses.cpp
  Sighting& approach(const Access& access);
  Object& object_of(const Access& access, Word newest);
  int choose_age(const Sighting& sighting, Bits ages);
  void complete(Sighting& sighting, const SubjectEvent& event);
  void check_live(const Access& access);
  void check_race(const SubjectEvent& event, const std::optional<RaceDetector::Race>& race);
  bool is_waiter_count(const void* address);

  instrument::Image& image_;
  const abi::Definition& definition_;
  void* object_;
  CppMemoryModel memory_;
  RaceDetector races_{memory_};
  Stacks stacks_{kMaxClients};
  Fiber driver_;
  std::unordered_map<CodeAddress, int> endless_spins_;  // how far each is worth following
  std::unordered_map<const void*, bool> waiter_counts_;

  const SubjectPlot* plot_ = nullptr;
  RunPurpose purpose_ = RunPurpose::check;
  Chooser* chooser_ = nullptr;
  SubjectTrace* trace_ = nullptr;

  std::array<Task, kMaxClients> tasks_;
  Task* running_ = nullptr;
  Bits alive_ = 0;
  Bits ready_ = 0;
  Bits yielded_ = 0;  // ready, but behind the others
  // These are not ready, but run when no other task can. They include sleepers with a short timeout.
  Bits spinning_ = 0;
  Bits timed_ = 0;                // asleep with a long timeout
  Bits idle_ = 0;                 // they have done their share, and can be asked for more
  std::vector<TaskId> sleepers_;  // in the order in which they fell asleep
  std::unordered_map<std::uintptr_t, Bits> watchers_;  // by address / 8

  // How the stalls of a run are dealt with.
  struct Stalls {
    bool keeps_idle = false;  // a client that has done its share does not end yet
    int waits = 0;            // since an operation last finished
    Bits stuck = 0;           // the clients that were ever left waiting
    int extra_operations = 0;
    int since_shares_were_done = 0;  // extra operations
    TaskId last_asked = 0;
    bool has_woken_all = false;
    bool tests_sleepers = false;  // all have been woken for no reason, to see whether they had to sleep
    std::optional<std::size_t> trace_length{};  // the trace's length when an unresolved stall began
  };

  Stalls stalls_;
  Outcome outcome_;
  Ending ending_;
  Schedule schedule_;
  Duration clock_{};
  int steps_ = 0;  // without those of spinning on
  std::uint64_t effort_ = 0;
  std::uint64_t effort_at_change_ = 0;
  std::uint64_t effort_at_progress_ = 0;
};

}  // namespace contend::checking
