// Virtual time: runs the tasks' fibers in the order of their CPUs' clocks.
//
// A task runs ahead of the others for as long as what it does cannot matter to them, and calls `synchronize`
// before anything that can. Local work is therefore only an addition to its clock.
#pragma once

#include <deque>
#include <queue>

#include "machine/simulated/cpus.hpp"
#include "machine/stacks.hpp"

namespace contend::simulated {

class Coherence;

class Scheduler {
 public:
  // The clock starts late enough for every cache line to be long untouched.
  static constexpr Ticks kStart = ticks_of(2s);

  Scheduler(const Timing& timing, const Lines& lines, Coherence& coherence, std::uint64_t seed);

  // ---- From outside

  TaskId spawn(std::function<void()> body, int client, Observer* observer);

  // `entry` is where a fiber begins. It must call run_task. `on_crash` is called if a task crashes.
  Machine::State run_until(Ticks time, void (*entry)(), void (*on_crash)(const char*));
  void end_rests();
  const Stacks& stacks() const { return stacks_; }

  // ---- From the running task

  [[noreturn]] void run_task();
  [[noreturn]] void fail();

  Task& task() const { return *task_; }
  Cpu& cpu() const { return *cpu_; }

  // The running task's time, and that of the last event, which no task is behind.
  Ticks now() const { return now_; }
  Ticks settled() const { return settled_; }

  void spend(Ticks ticks) { now_ += ticks >> task_->haste; }
  void compute(Ticks ticks) { spend(cpus_.stretch(*cpu_, ticks)); }
  void work(Ticks ticks);
  void use_private_memory(std::size_t bytes) { spend(cpus_.caches.use_large(*task_, bytes)); }

  // A plain store that misses waits in the store buffer, and holds up only the next atomic write or fence.
  void buffer_store(Ticks latency) const {
    task_->stores_done = std::max(task_->stores_done, now_ + (latency >> task_->haste));
  }
  void drain_stores() { now_ = std::max(now_, task_->stores_done); }

  // Returns when no other CPU is earlier. The task may have lost its CPU in between.
  void synchronize() {
    for (wait_for_turn(); now_ >= cpu_->slice_end;) end_slice();
  }

  // Whether the task has run as far ahead as it may: to the end of its slice, or of run_until.
  bool is_at_horizon() const { return now_ >= horizon_; }

  void check_horizon() {
    if (is_at_horizon()) [[unlikely]]
      synchronize();
  }

  // Returns when the core has the cache line.
  void await_line(Line& line, Access access);

  // For the queues of cache lines. A CPU that waits in one has no time to go on until it is given one.
  Cpu& cpu(std::size_t number) { return cpus_[number]; }
  void resume_at(const Cpu& cpu, Ticks time) { agenda_.set(cpu.number, time); }

  // Keeps the CPU busy for `ticks`, or until cut_short.
  void spin(Ticks ticks);
  void cut_short(const Cpu& cpu, Ticks time);

  void sleep(Ticks ticks);
  bool rest(Ticks ticks);
  void interrupt_rest(TaskId task);
  void yield();
  void wait(Semaphore Task::*which, Ticks call);
  // Waits on the semaphore, and returns false if the time runs out first.
  bool wait_for(Ticks ticks);
  void post(TaskId receiver, Semaphore Task::*which, Ticks call);

  // SimulatedMachine describes these two.
  void suspend(Ticks deadline);
  void resume(TaskId task, bool through_socket);

  EventCounts counts;
  Affinity affinity = Affinity::none;

 private:
  struct Timer {
    Ticks time;
    TaskId task;
    bool ends_wait;  // It is void unless the task is still in that timed wait.
    auto operator<=>(const Timer&) const = default;
  };

  [[gnu::always_inline]] void wait_for_turn() {
    agenda_.set(cpu_->number, now_);
    dispatch(task_->fiber);
  }

  Fiber& advance();
  // Returns when it is the turn of `from` again.
  [[gnu::always_inline]] void dispatch(Fiber& from) {
    if (Fiber& next = advance(); &next != &from) from.switch_to(next);
  }
  void end_slice();
  void block();
  void wake(Task& task, bool through_socket);
  void set_timer(Ticks time, TaskId task, bool ends_wait = false);
  void fire_timer();
  void start_tasks();
  void prepare_fibers(void (*entry)());

  Ticks now_ = kStart;
  Ticks settled_ = kStart;
  Ticks horizon_ = kStart;
  Ticks limit_ = kStart;
  Task* task_ = nullptr;
  Cpu* cpu_ = nullptr;

  const Timing& timing_;
  const Lines& lines_;
  Coherence& coherence_;
  std::uint64_t seed_;
  std::size_t timer_entry_;  // the agenda's last, after those of the CPUs
  Agenda agenda_;
  Cpus cpus_;
  std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers_;
  std::deque<Task> tasks_;
  Stacks stacks_;
  Fiber outside_;
  std::size_t unfinished_ = 0;
  bool rests_ended_ = false;
  bool failed_ = false;
};

}  // namespace contend::simulated
