#include "machine/simulated/cpus.hpp"

namespace contend::simulated {

Cpus::Cpus(const Timing& timing, const Lines& lines, Agenda& agenda, std::uint64_t seed)
    : caches(timing, lines),
      timing_(timing),
      agenda_(agenda),
      random_(seed, ~0ULL),
      cpus_(timing.parameters.total_threads()),
      busy_threads_(timing.parameters.total_cores()),
      busy_cores_(static_cast<std::size_t>(timing.parameters.sockets)) {
  const auto threads = static_cast<int>(timing.parameters.threads);
  const auto cores = static_cast<int>(timing.parameters.cores);
  for (std::size_t number = 0; number < cpus_.size(); ++number) {
    Cpu& cpu = cpus_[number];
    cpu.number = static_cast<std::int16_t>(number);
    cpu.core = static_cast<std::int16_t>(cpu.number / threads);
    cpu.socket = static_cast<std::int16_t>(cpu.core / cores);
    if (number == 0 || lines.between(cpus_[number - 1].core, cpu.core) != near) dies_.push_back({{&cpu, 0}});
    cpu.die = static_cast<std::int16_t>(dies_.size() - 1);
    caches.add_cpu({cpu.core, cpu.die});
    Die& die = dies_.back();
    die.cpus = {die.cpus.data(), die.cpus.size() + 1};
    die.idle_cores = ++die.idle_threads / threads;
  }
  for (int busy = 0; busy <= cores; ++busy) {
    const double share = std::clamp((busy - 1.0) / std::max(1, cores / 2 - 1), 0.0, 1.0);
    load_slowdowns_.emplace_back(1 + (timing.parameters.full_socket_slowdown - 1) * share);
  }
}

bool Cpus::wake(Task& task, Ticks time, Cpu* sender) {
  Cpu& cpu = choose_for(task, sender);
  task.runnable_since = time;
  if (cpu.running == nullptr) {
    wake_cpu(cpu, task, time);
    return true;
  }
  const bool preempts = cpu.slice_end > time && timing_.wake_preemption.covers(random_.next());
  enqueue(cpu, task, preempts);
  if (preempts) cpu.slice_end = time;
  return preempts && &cpu != sender;
}

void Cpus::enqueue(Cpu& cpu, Task& task, bool at_front) {
  task.next_in_queue = at_front ? cpu.queue_head : nullptr;
  if (cpu.queue_length == 0) {
    cpu.queue_head = cpu.queue_tail = &task;
    cpu.queued_since = task.runnable_since;
  } else if (at_front) {
    cpu.queue_head = &task;
  } else {
    cpu.queue_tail = cpu.queue_tail->next_in_queue = &task;
  }
  ++cpu.queue_length;
  ++dies_[cpu.die].queued;
}

Task* Cpus::dequeue(Cpu& cpu) {
  Task* task = cpu.queue_head;
  cpu.queue_head = task->next_in_queue;
  --cpu.queue_length;
  --dies_[cpu.die].queued;
  return task;
}

void Cpus::vacate(Cpu& cpu, Ticks time) {
  Task* next = cpu.queue_length > 0 ? dequeue(cpu) : pull_for(cpu);
  if (next != nullptr) return start(cpu, *next, time + stretch(cpu, timing_.context_switch));
  cpu.running = nullptr;
  cpu.idle_since = time;
  count_busy(cpu, -1);
  agenda_.set(cpu.number, Agenda::kNever);
}

void Cpus::rotate(Cpu& cpu, Ticks time) {
  cpu.running->runnable_since = time;
  enqueue(cpu, *cpu.running, false);
  vacate(cpu, time);
}

// The kernel has to guess how long a CPU will be idle, so the deep state grows likelier by degrees. If every
// wake-up took the same time, tasks that wake each other would fall into step, and meet at a lock every time.
void Cpus::wake_cpu(Cpu& cpu, Task& task, Ticks time) {
  count_busy(cpu, +1);
  const Ticks depth =
      std::clamp<Ticks>(time - cpu.idle_since - timing_.shallow_idle, 0, timing_.shallow_idle);
  const Ticks shallow = timing_.wake_up - timing_.wake_up_jitter +
                        static_cast<Ticks>(random_.below(2 * timing_.wake_up_jitter + 1));
  start(cpu, task, time + shallow + timing_.deep_wake_up * depth / timing_.shallow_idle);
}

void Cpus::count_busy(const Cpu& cpu, int change) {
  int& threads = busy_threads_[cpu.core];
  const int cores = static_cast<int>(threads + change > 0) - static_cast<int>(threads > 0);
  threads += change;
  busy_cores_[cpu.socket] += cores;
  dies_[cpu.die].idle_cores -= cores;
  dies_[cpu.die].idle_threads -= change;
}

void Cpus::start(Cpu& cpu, Task& task, Ticks time) {
  task.cold = std::max(task.cold, caches.begin_turn(task, cpu.number));
  if (cpus_[task.cpu].core != cpu.core) time += timing_.move;
  task.waited_for_cpu += time - task.runnable_since;
  task.cpu = cpu.number;
  cpu.running = &task;
  cpu.slice_end = time + timing_.time_slice;
  agenda_.set(cpu.number, time);
}

}  // namespace contend::simulated
