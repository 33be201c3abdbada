// Charges an instrumented subject's accesses and instructions to the simulated machine, and reports their
// source lines to the profiler.
//
// All tasks add their instructions to one count. Every method takes that count before it does anything that
// may switch to another task, so the count only ever holds the running task's own.
//
// A spin is recognized by an access that comes round again and again without a write in between. Its turns
// are simulated one by one, because the loop may be counting them. Only a loop that has outlasted any likely
// count is parked until its cache line changes.
#pragma once

#include <csetjmp>
#include <deque>
#include <set>

#include "instrument/simulated/hold_tracker.hpp"
#include "instrument/simulated/stand_ins.hpp"
#include "machine/simulated/simulated_machine.hpp"
#include "machine/simulated/task.hpp"

namespace contend::instrument {

class SimulatedRuntime final : public Runtime {
 public:
  SimulatedRuntime(simulated::SimulatedMachine& machine, const MachineParameters& parameters,
                   std::uint64_t& instructions, int clients, bool profiled,
                   std::function<DebugInfo&()> debug_info, StandIns::Namer namer);

  // The running task has returned from the subject's code, whose last instructions are no part of an
  // operation.
  void leave_subject() {
    instructions_ = 0;
    modifying_ = {};
  }
  std::string state_of(int task) const;
  // Whether no operation has touched memory or waited, nor computed more than a few random numbers take.
  bool has_seen_no_work() const { return calls_with_work_ == 0; }

  // The machine's tasks are all spawned before it runs, so the subject's own threads run on spare ones. Those
  // follow the clients in number, are not profiled, and call carry_threads.
  void add_spare_tasks(int count);
  void carry_threads();
  // Ends the spare tasks, and abandons the threads that they still carry.
  void end_threads();

  void touch(const Access& access, bool writes) override;
  void touch_volatile(const Access& access, bool writes) override;
  void take_step(const Access& access, AssemblyStep step) override;
  void begin_operation() override;
  void end_operation(CodeAddress code) override;
  Word load(const Access& access, std::memory_order order) override;
  void store(const Access& access, Word value, std::memory_order order) override;
  Word modify(const Access& access, Operation operation, Word operand, std::memory_order order) override;
  bool compare_exchange(const Access& access, Word& expected, Word desired, std::memory_order success,
                        std::memory_order failure, bool weak) override;
  void fence(std::memory_order order, CodeAddress code) override;
  Woken futex_wait(const Access& word, std::uint32_t expected, std::optional<Duration> timeout,
                   std::uint32_t bits) override;
  int futex_wake(const Access& word, int max, std::uint32_t bits) override;
  void start_task(void (*body)(void*), void* argument, CodeAddress code) override;
  void work(Duration duration, CodeAddress code) override;
  void pause(CodeAddress code) override;
  void yield(CodeAddress code) override;
  void sleep(Duration duration, CodeAddress code) override;
  Duration now() override;
  int task() const override;
  int cpu() const override;
  CodeAddress users_call(CodeAddress code) override {
    return profiled_ ? debug_info_().users_call(code) : code;
  }
  [[noreturn]] void fail(const char* message, CodeAddress code) override;

 private:
  struct TaskState {
    Access repeated{};        // the access that may be a spin's
    std::uint64_t turns = 0;  // how often it has come round
    int others = 0;           // the accesses since it last did
    bool is_spinning = false;
    const std::byte* parks_on = nullptr;  // when the loop next comes round

    std::uint64_t idle_effort = 0;  // what the machine's effort is if this operation has touched nothing
    std::uint32_t releases = 0;     // its atomic writes so far
    std::uint64_t paid_instructions = 0;  // what is left of a retry's, until its next access to shared data
    const void* asleep_on = nullptr;
    std::uint32_t futex_bits = 0;
    CodeAddress code = nullptr;
    const char* scope = nullptr;  // the source line that the profiler has open

    std::optional<Image::Call> thread{};  // that a spare task carries
    std::jmp_buf* exit = nullptr;         // in its frame of carry_threads
  };

  TaskState& own() { return tasks_[task()]; }
  int index_of(const TaskState& state) const { return static_cast<int>(&state - tasks_.data()); }
  bool is_profiled() const { return profiled_ && task() < clients_; }
  void reach(CodeAddress code);
  void catch_up(const Access& next);
  void charge_instructions(const Access& next);
  void finish_modify();
  void charge_failed_cas();
  const std::byte* approach(TaskState& me, const Access& access, simulated::Access kind);
  [[noreturn]] void fail_for_lack_of_lines(CodeAddress code);
  void note_conflict(PlainSharing& sharing, const Access& access, bool writes);
  void charge_plain(const Access& access, bool writes);
  void charge_load(const Access& access, std::memory_order order);
  void charge_store(const Access& access, std::memory_order order);
  void charge_modify(const Access& access);
  void note_modified(const Access& access, HoldTracker::Use use);
  void note_fruitless(TaskState& me, const Access& access, const std::byte* parkable);
  void end_spin();
  void note_atomic(const Access& access, HoldTracker::Use use);
  LockRef awaited_lock(const void* address);
  LockRef lock_at(const void* address) const;

  simulated::SimulatedMachine& machine_;
  std::uint64_t& instructions_;
  std::uint64_t instructions_of_access_;  // how many of those before an access are part of access_ns
  // A read-modify-write in assembly runs after its hook, so its outcome is seen only in the next one.
  Access modifying_{};
  Word before_modifying_ = 0;
  std::int64_t calls_with_work_ = 0;
  int clients_;
  bool profiled_;
  bool threads_must_end_ = false;
  std::function<DebugInfo&()> debug_info_;
  StandIns::Namer namer_;
  StandIns stand_ins_;
  std::vector<TaskState> tasks_;
  HoldTracker holds_;  // only a profiled run tells it anything
  std::map<const void*, std::deque<int>> futexes_;
  std::set<CodeAddress> endless_spins_;
  mutable absl::flat_hash_map<const void*, const char*> lock_names_;
};

}  // namespace contend::instrument
