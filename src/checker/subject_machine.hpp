// The checking machine for a user's code, which does not say when it waits, or whether it may wait for ever.
//
// A task that keeps making the same access with the same result is spinning. The Chooser may also let it spin
// on, so that a bounded spin runs out.
//
// The run has stalled when all the clients that are inside an operation sleep or keep waiting. In some
// subjects a client may legitimately wait for further operations, as a consumer does (see
// SubjectPlot::is_uneven). The clients that have finished their own operations then run extra ones.
//
// The clients are the first tasks. The next is the main task, which runs a program's main function, or the
// constructor, the audit and the destructor of a subject that has threads of its own. Those threads follow.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "checker/replay.hpp"
#include "instrument/image.hpp"
#include "machine/checking/scheduler.hpp"

namespace contend::checking {

struct SubjectPlot {
  std::uint32_t seed = 0;
  std::vector<int> operations{};  // for each client; a program has none
  bool is_uneven = false;         // a client can be left waiting even if the operations run one at a time
  bool sleeps_may_end = false;  // an operation that is woken for no reason may finish without sleeping again
};

enum class RunPurpose {
  check,
  shrink,                // gives up sooner on a run that does not end
  measure,               // finds out how long a program usually runs
  find_endless_spins,    // lets each spin go on, and remembers those that never run out
  find_stall,            // ends at the first stall that more operations might end
  find_sleeps_that_end,  // the same, and wakes each sleeper at once
};

class SubjectMachine final : public instrument::Runtime, public Scheduler {
 public:
  using Access = instrument::Access;
  using CodeAddress = instrument::CodeAddress;

  // The most steps that a program may take.
  static constexpr int kLongestProgram = 1 << 24;

  // The code under test.
  struct Subject {
    instrument::Image* image = nullptr;
    const abi::Definition* definition = nullptr;
    void* object = nullptr;
    bool is_built = true;  // otherwise each run builds it, since its constructor starts threads
  };

  // What else a run has found out.
  struct Ending {
    bool needs_audit = false;  // every client has finished, and there is no other thread
    bool saw_access = false;
    bool was_cut_short = false;  // by the deadline, or by kLongestProgram
    bool has_too_many_threads = false;
    bool somebody_waited = false;
    bool stalled = false;
    bool a_sleep_ended = false;
  };

  explicit SubjectMachine(Deadline deadline) : deadline_(deadline) {}

  Subject subject;

  // Passes over the races of some lines. Every plain access is then a step, since its place in the schedule
  // may matter.
  void ignore_races(std::function<bool(CodeAddress)> is_ignored) { races_.ignores = std::move(is_ignored); }

  // The image must be as it was when it was saved.
  const Outcome& run(const SubjectPlot& plot, RunPurpose purpose, Chooser& chooser, Trace* trace);

  // Of the last run.
  const Ending& ending() const { return ending_; }

  // ---- The runtime

  void touch(const Access& access, bool writes) override;
  void touch_volatile(const Access& access, bool writes) override;
  Word load(const Access& access, std::memory_order order) override;
  void store(const Access& access, Word value, std::memory_order order) override;
  Word modify(const Access& access, instrument::Operation operation, Word operand,
              std::memory_order order) override;
  bool compare_exchange(const Access& access, Word& expected, Word desired, std::memory_order success,
                        std::memory_order failure, bool weak) override;
  void fence(std::memory_order order, CodeAddress code) override;
  void implied_fence() override { memory_.fence(task(), std::memory_order_seq_cst); }
  void store_in_order(const Access& access, Word value) override;
  void see_all_stores() override { memory_.see_all(task()); }
  Woken futex_wait(const Access& word, std::uint32_t expected, std::optional<Duration> timeout,
                   std::uint32_t bits) override;
  int futex_wake(const Access& word, int max, std::uint32_t bits) override;
  int futex_requeue(const Access& word, const Requeue& requeue) override;
  void work(Duration duration, CodeAddress code) override;
  void pause(CodeAddress /*code*/) override { spend(1); }  // A spin loop is recognized by its accesses.
  void yield(CodeAddress code) override;
  void sleep(Duration duration, CodeAddress code) override;
  Duration now() override;
  void start_task(void (*body)(void*), void* argument, CodeAddress code) override;
  int task() const override { return running_->id; }
  int cpu() const override { return running_->id % subject.image->cpus; }
  CodeAddress users_call(CodeAddress code) override { return caller_of(code); }
  void allocated(const Access& block) override { record(Kind::allocate, bytes_of(block), "allocates"); }
  void freed(const Access& block) override;
  [[noreturn]] void finish(CodeAddress code) override;
  [[noreturn]] void fail(const char* message, CodeAddress code) override {
    end_with_failure(message, {.code = code});
  }

 private:
  static constexpr std::uint64_t kEffortOfPlainAccess = 8;

  // After this many waits without progress, the run has stalled.
  static constexpr int kWaitsOfStall = 48;

  // What one instruction has observed at one address during the current operation.
  struct Sighting {
    std::uint64_t values = 0;  // a hash of what it read and wrote last
    int total = 0;
    int stale = 0;    // reads in a row
    int changes = 0;  // Task::changes at the time
  };

  // The state of one operation. A thread has no operations, so its state is reset now and then in a loop.
  struct Attempt {
    int spin_offers = 0;
    int spins_left = 0;          // while it spins on
    int spins_left_at_news = 0;  // when it last made an access that it had not made before
    int breaks = 0;
    int spurious_failures = 0;
    int early_wakes = 0;
    CodeAddress spin_start = nullptr;
    bool was_offered_spin = false;  // and nothing has changed since
    bool was_woken_early = false;   // and has not slept since
  };

  struct Thread {
    Attempt attempt{};
    RunTable<Sighting> sightings{};
    int operations = 0;  // that it has finished
    int clock_readings = 0;
    std::uint64_t effort_at_step = 0;
    const void* futex = nullptr;  // while it sleeps and has not been woken
    std::uint32_t futex_bits = 0;
    instrument::Image::Call body{};  // if the subject has started it
  };

  static MemoryAccess bytes_of(const Access& access) { return {access.address, access.size, access.code}; }
  Thread& own() { return threads_[running_->id]; }
  TaskId main_task() const { return std::countr_one(clients_); }
  bool is_client() const { return (clients_ & only(running_->id)) != 0; }

  // ---- subject_tasks.cpp
  void add_task(TaskId task);
  void add_child(TaskId task);
  void run_task(TaskId task) override;
  void run_client();
  void run_operation(Client& client);
  void run_main();
  void begin_attempt();
  void end_stall();
  void note_progress();
  void handle_long_run() override;
  [[noreturn]] void end_stuck(Outcome outcome);

  // ---- subject_waiting.cpp
  void wait_for_others(const MemoryAccess& word, CodeAddress code);
  bool spins_on(CodeAddress code);
  void count_wait();
  bool takes_unusual_course() { return ask(Choice::Kind::unusual, {0, 0b11, 0b01}) == 1; }
  bool sleep_on(const Access& word, std::optional<Duration> timeout, std::uint32_t bits);
  void wake(TaskId sleeper);
  void handle_stall() override;
  bool ask_for_more(Bits waiting);
  void let_time_pass(Duration duration);

  // ---- subject_accesses.cpp
  Sighting& approach(const Access& access);
  View view_of(const Target& target, const Sighting& sighting, std::memory_order order, Bits wanted);
  void complete(Sighting& sighting, const MemoryAccess& access, Word value, bool is_unusual);
  void spend_on_bytes(std::size_t size);
  void check_untouched(const MemoryAccess& access) override;
  bool is_waiter_count(const void* address);

  const Deadline deadline_;
  absl::flat_hash_map<CodeAddress, int> endless_spins_;  // how far each is worth following
  absl::flat_hash_map<const void*, bool> waiter_counts_;
  std::uint64_t usual_effort_ = 0;  // of a program

  const SubjectPlot* plot_ = nullptr;
  RunPurpose purpose_ = RunPurpose::check;
  std::array<Thread, kMaxTasks> threads_;
  Bits clients_ = 0;
  Bits timed_ = 0;                // asleep with a long timeout; those with a short one count as spinning
  Bits idle_ = 0;                 // they have done their share, and can be asked for more
  std::vector<TaskId> sleepers_;  // in the order in which they fell asleep
  VectorClock finished_;          // all that the clients that have finished have done

  // How the stalls of a run are dealt with.
  struct Stalls {
    bool keeps_idle = false;  // a client that has done its share does not end yet
    int waits = 0;            // since the last progress
    Bits stuck = 0;           // the clients that were ever left waiting
    int extra_operations = 0;
    int since_progress = 0;          // extra operations since a client finished one of its own
    int since_shares_were_done = 0;  // extra operations
    TaskId last_asked = 0;
    bool has_woken_all = false;
    bool tests_sleepers = false;  // all have been woken for no reason, to see whether they had to sleep
    std::optional<std::size_t> trace_length{};  // the trace's length when an unresolved stall began
  };

  Stalls stalls_;
  Ending ending_;
  Duration clock_{};
  std::uint64_t effort_at_wait_ = 0;
  std::uint64_t effort_at_new_data_ = 0;  // when a task last wrote something other than what a lock writes
};

}  // namespace contend::checking
