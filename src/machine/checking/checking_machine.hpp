// The checking machine for the engine, whose atomics follow PostgreSQL's rules: every read-modify-write is a
// full barrier, and the stores to a word take effect in the order in which they run.
//
// The engine says when it waits. A task that pauses on the word that it accessed last spins on that word, and
// one that pauses on anything else yields.
#pragma once

#include "machine/access.hpp"
#include "machine/checking/scheduler.hpp"
#include "support/random.hpp"

namespace contend::checking {

// The faults that are deliberately injected into a run.
struct InjectedFaults {
  std::string bug{};

  // The fences, acquire loads and release stores on this source line are treated as relaxed.
  std::string weakened_file{};  // the end of its path
  std::uint32_t weakened_line = 0;
};

// A source location is a pointer to a constant, so it serves as the `code` of an access.
inline const void* code_of(Site site) { return std::bit_cast<const void*>(site); }
inline Site site_of(const void* code) { return std::bit_cast<Site>(code); }

class CheckingMachine final : public Machine, public Scheduler {
 public:
  static constexpr int kSockets = 2;
  static constexpr int kCpus = 4;
  static constexpr int kMaxEngineTasks = 8;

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
  std::string failure() const override { return outcome().message; }

  // ---- After a run

  int plain_accesses() const { return plain_accesses_; }
  bool met_bug() const { return met_bug_; }
  int unconsumed_posts() const;

  // While this is set, each source line that orders memory is added to it once.
  void collect_fences(std::vector<Site>* fences) { fences_ = fences; }

  // ---- For scenarios

  // If a scenario sets this to N, the Nth checksum of its schedule is a long step.
  int checksums_until_long_step = 0;

  // As when a message arrives from outside: the task sees the stores of all who have passed a full fence.
  void see_fenced_stores() { memory_.see_fenced(running_->id); }

  // ---- Behind port.hpp

  enum class Channel { semaphore, socket };

  void approach(const void* word, Site site);
  std::uint64_t load(const MemoryAccess& word, Order order);
  void store(const MemoryAccess& word, std::uint64_t value, Order order);
  void modify(const MemoryAccess& word, std::uint64_t value);
  void fence(Order order, Site site);
  void touch(const MemoryAccess& access, Touch touch);
  int pause(const void* word, int max, Site site);
  void yield();
  void wait(Channel channel, Site site);
  void post(Channel channel, TaskId task, Site site);
  [[noreturn]] void fail(std::string_view message, Site site);
  bool is_planted(const char* bug);
  void note_unlocked() { tasks_[current_task()].unlocked = running_ != nullptr; }
  TaskId current_task() const { return running_ != nullptr ? running_->id : 0; }
  Random& random() { return own().random; }

 private:
  struct Semaphore {
    int count = 0;
    bool awaited = false;
    VectorClock posted{};
  };

  struct EngineTask {
    std::function<void()> body{};
    Random random{};
    const void* last_word = nullptr;
    bool read_stale = false;  // since its last pause
    bool has_given_up = false;
    int skipped_pauses = 0;
    std::array<Semaphore, 2> channels{};
  };

  void run_task(TaskId task) override;
  void handle_stall() override { end_run(alive_ == 0 ? Outcome{} : all_asleep()); }
  void handle_long_run() override;

  EngineTask& own() { return engine_tasks_[current_task()]; }
  void count_plain_access(const void* code);
  [[noreturn]] void end_plain_loop(const void* code);
  void check_in_arena(const void* address, const void* code);
  Order in_effect(Order order, Site site);
  void name_order(Order written, Order actual);

  Arena arena_;
  std::array<EngineTask, kMaxEngineTasks> engine_tasks_;
  const InjectedFaults* faults_ = nullptr;
  std::vector<Site>* fences_ = nullptr;
  int plain_accesses_ = 0;
  bool met_bug_ = false;
};

}  // namespace contend::checking
