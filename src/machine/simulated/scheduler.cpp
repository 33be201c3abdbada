#include "machine/simulated/scheduler.hpp"

#include <cstdlib>
#include <utility>

#include "machine/simulated/coherence.hpp"
#include "machine/simulated/simulated_machine.hpp"

namespace contend::simulated {

Scheduler::Scheduler(const Timing& timing, const Lines& lines, Coherence& coherence, std::uint64_t seed)
    : timing_(timing),
      lines_(lines),
      coherence_(coherence),
      seed_(seed),
      timer_entry_(timing.parameters.total_threads()),
      agenda_(timer_entry_ + 1),
      cpus_(timing, lines, agenda_, seed) {}

TaskId Scheduler::spawn(std::function<void()> body, int client, Observer* observer) {
  Task& task = tasks_.emplace_back();
  task.id = static_cast<TaskId>(unfinished_++);
  task.body = std::move(body);
  task.observer = observer;
  task.random = Random(seed_, task.id);
  task.client = client;
  return task.id;
}

// Background tasks start first, so that they do not displace a backend or a client from its CPU.
void Scheduler::start_tasks() {
  constexpr Ticks kStagger = ticks_of(100us);
  cpus_.settle(tasks_, affinity);
  for (Task& task : tasks_) {
    const Ticks earliest = now_ + (task.has_partner ? 2 * kStagger : 0);
    set_timer(earliest + static_cast<Ticks>(task.random.below(kStagger)), task.id);
  }
}

void Scheduler::prepare_fibers(void (*entry)()) {
  stacks_ = Stacks(tasks_.size());

  for (Task& task : tasks_) {
    // Stacks that all end at the same offset in a page would compete for a few sets of the host's cache.
    const std::size_t stagger = static_cast<std::size_t>(task.id) * 23 % 64 * kLineSize;
    task.fiber.prepare(stacks_[task.id].first(stacks_[task.id].size() - stagger), entry);
  }
}

Machine::State Scheduler::run_until(Ticks time, void (*entry)(), void (*on_crash)(const char*)) {
  if (stacks_.empty()) {
    start_tasks();
    prepare_fibers(entry);
  }
  stacks_.watch_on_this_thread(on_crash);
  limit_ = std::min(time, Agenda::kNever - 1);
  if (!failed_) dispatch(outside_);
  if (failed_) return Machine::State::failed;
  if (unfinished_ == 0) return Machine::State::finished;
  if (agenda_.first_time() == Agenda::kNever) return Machine::State::stuck;
  now_ = settled_ = limit_;
  return Machine::State::running;
}

// Moves on to the earliest task that has something to do, and returns its fiber.
Fiber& Scheduler::advance() {
  for (;;) {
    const Ticks time = agenda_.first_time();
    if (time > limit_) [[unlikely]]
      return outside_;
    settled_ = time;
    const std::size_t entry = agenda_.first();
    if (entry == timer_entry_) [[unlikely]] {
      fire_timer();
      continue;
    }
    Cpu& cpu = cpus_[entry];
    now_ = time;
    if (cpu.is_queued) {
      coherence_.arrive(cpu, time);
    } else if (cpu.wanted_line != nullptr && time < cpu.slice_end) {
      // Asking here saves switching to a task that would only be told to wait.
      now_ = coherence_.request(cpu, time);
      if (cpu.is_queued) continue;
    }
    horizon_ = std::min({cpu.slice_end, time + ticks_of(kMaxTurn), limit_ + 1});
    cpu_ = &cpu;
    task_ = cpu.running;
    return task_->fiber;
  }
}

void Scheduler::run_task() {
  task_->body();
  wait_for_turn();
  --unfinished_;
  block();
  std::abort();  // nobody wakes a task that has ended
}

void Scheduler::fail() {
  failed_ = true;
  task_->fiber.switch_to(outside_);
  std::abort();
}

// In pieces, so that long work notices its slice end and its siblings come and go.
void Scheduler::work(Ticks ticks) {
  constexpr Ticks kPiece = ticks_of(100us);
  const Ticks refill = std::min(task_->cold, timing_.cold_work * ticks);
  task_->cold -= refill;
  spend(refill);
  for (; ticks > kPiece; ticks -= kPiece) {
    compute(kPiece);
    synchronize();
  }
  compute(ticks);
}

[[gnu::noinline]] void Scheduler::end_slice() {
  cpus_.balance(*cpu_, now_);
  if (cpu_->queue_length == 0) {
    cpu_->slice_end = now_ + timing_.time_slice;
    return;
  }
  ++counts.preemptions;
  counts.lock_holder_preemptions += task_->held_locks > 0 ? 1 : 0;
  cpus_.rotate(*cpu_, now_);
  dispatch(task_->fiber);
}

void Scheduler::await_line(Line& line, Access access) {
  for (;;) {
    cpu_->wanted_line = &line;
    cpu_->wanted_for = access;
    wait_for_turn();
    if (cpu_->wanted_line == nullptr) [[likely]]
      return;
    cpu_->wanted_line = nullptr;
    end_slice();
  }
}

void Scheduler::spin(Ticks ticks) {
  now_ += ticks;
  wait_for_turn();
}

void Scheduler::cut_short(const Cpu& cpu, Ticks time) {
  if (time < agenda_.time(cpu.number)) agenda_.set(cpu.number, time);
}

void Scheduler::block() {
  cpus_.vacate(*cpu_, now_);
  dispatch(task_->fiber);
}

void Scheduler::set_timer(Ticks time, TaskId task, bool ends_wait) {
  timers_.push({time, task, ends_wait});
  agenda_.set(timer_entry_, timers_.top().time);
}

[[gnu::noinline]] void Scheduler::fire_timer() {
  const Timer timer = timers_.top();
  timers_.pop();
  agenda_.set(timer_entry_, timers_.empty() ? Agenda::kNever : timers_.top().time);
  Task& task = tasks_[timer.task];
  if (timer.ends_wait && (task.deadline != timer.time || !std::exchange(task.semaphore.awaited, false)))
    return;
  if (timer.ends_wait) task.deadline = 0;
  cpus_.wake(task, timer.time, nullptr);
}

void Scheduler::sleep(Ticks ticks) {
  compute(timing_.semaphore_call);
  wait_for_turn();
  ++counts.sleeps;
  set_timer(now_ + (ticks >> task_->haste), task_->id);
  block();
}

bool Scheduler::rest(Ticks ticks) {
  wait_for_turn();
  if (rests_ended_) return false;
  if (std::exchange(task_->interrupted, false)) return true;
  task_->resting = true;
  set_timer(now_ + ticks, task_->id);
  block();
  task_->resting = task_->interrupted = false;
  return !rests_ended_;
}

void Scheduler::interrupt_rest(TaskId task) {
  compute(timing_.semaphore_call);
  synchronize();
  tasks_[task].interrupted = true;
  if (!tasks_[task].resting) return;
  for (auto timers = std::exchange(timers_, {}); !timers.empty(); timers.pop()) {
    const Timer& timer = timers.top();
    set_timer(timer.task == task ? std::min(now_, timer.time) : timer.time, timer.task, timer.ends_wait);
  }
}

void Scheduler::end_rests() {
  rests_ended_ = true;
  for (auto timers = std::exchange(timers_, {}); !timers.empty(); timers.pop()) {
    const Timer& timer = timers.top();
    set_timer(tasks_[timer.task].resting && !timer.ends_wait ? now_ : timer.time, timer.task,
              timer.ends_wait);
  }
  for (Task& task : tasks_) {
    if (task.suspended && task.semaphore.awaited) set_timer(task.deadline = now_, task.id, true);
  }
}

void Scheduler::yield() {
  compute(timing_.socket_call);
  wait_for_turn();
  cpus_.balance(*cpu_, now_);
  if (cpu_->queue_length == 0) return;
  cpus_.rotate(*cpu_, now_);
  dispatch(task_->fiber);
}

void Scheduler::wait(Semaphore Task::*which, Ticks call) {
  compute(call);
  wait_for_turn();
  Semaphore& semaphore = task_->*which;
  if (semaphore.count > 0) {
    --semaphore.count;
    return;
  }
  counts.sleeps += which == &Task::semaphore ? 1 : 0;
  semaphore.awaited = true;
  block();
}

bool Scheduler::wait_for(Ticks ticks) {
  compute(timing_.semaphore_call);
  wait_for_turn();
  task_->deadline = now_ + ticks + 1;
  set_timer(task_->deadline, task_->id, true);
  wait(&Task::semaphore, 0);
  return std::exchange(task_->deadline, 0) != 0;
}

void Scheduler::post(TaskId receiver, Semaphore Task::*which, Ticks call) {
  compute(call);
  synchronize();
  Task& task = tasks_[receiver];
  Semaphore& semaphore = task.*which;
  if (!std::exchange(semaphore.awaited, false)) {
    ++semaphore.count;
    return;
  }
  wake(task, which == &Task::socket);
}

void Scheduler::suspend(Ticks deadline) {
  if (rests_ended_) return;
  task_->suspended = task_->semaphore.awaited = true;
  if (deadline < Agenda::kNever) set_timer(task_->deadline = std::max(deadline, now_), task_->id, true);
  block();
  task_->suspended = false;
}

void Scheduler::resume(TaskId task, bool through_socket) {
  if (!std::exchange(tasks_[task].semaphore.awaited, false)) return;
  tasks_[task].deadline = 0;
  wake(tasks_[task], through_socket);
}

void Scheduler::wake(Task& task, bool through_socket) {
  const Distance distance = lines_.between(cpus_[task.cpu].core, cpu_->core);
  if (cpus_.wake(task, now_, through_socket ? cpu_ : nullptr)) compute(timing_.interrupt);
  spend(timing_.wake_lines * std::max<Ticks>(0, timing_.latency[distance] - timing_.latency[near]));
}

}  // namespace contend::simulated
