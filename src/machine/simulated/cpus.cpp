#include "machine/simulated/cpus.hpp"

namespace contend::simulated {

Cpus::Cpus(const Timing& timing, Agenda& agenda, std::uint64_t seed)
    : timing_(timing),
      agenda_(agenda),
      random_(seed, ~0ULL),
      search_random_(seed, ~2ULL),
      threads_per_core_(static_cast<int>(timing.parameters.threads)),
      cores_per_socket_(static_cast<int>(timing.parameters.cores)),
      cpus_(timing.parameters.total_threads()),
      busy_threads_(timing.parameters.total_cores()),
      sockets_(static_cast<std::size_t>(timing.parameters.sockets)) {
  for (std::size_t number = 0; number < cpus_.size(); ++number) {
    Cpu& cpu = cpus_[number];
    cpu.number = static_cast<std::int16_t>(number);
    cpu.core = static_cast<std::int16_t>(cpu.number / threads_per_core_);
    cpu.socket = static_cast<std::int16_t>(cpu.core / cores_per_socket_);
  }
  const int elsewhere = static_cast<int>(cpus_.size()) - cores_per_socket_ * threads_per_core_;
  for (int busy = 0; busy <= elsewhere; ++busy) {
    remote_slowdowns_.emplace_back(1 +
                                   (timing.parameters.remote_slowdown - 1) * busy / std::max(1, elsewhere));
  }
  for (int busy = 0; busy <= cores_per_socket_; ++busy) {
    load_slowdowns_.emplace_back(1 + (timing.parameters.full_socket_slowdown - 1) * std::max(0, busy - 1) /
                                         std::max(1, cores_per_socket_ - 1));
  }
}

const Cpu& Cpus::first_place_of(int client, Affinity affinity) const {
  if (affinity == Affinity::compact) return cpus_[client % cpus_.size()];
  const int sockets = static_cast<int>(sockets_.size());
  const int core = client % sockets * cores_per_socket_ + client / sockets % cores_per_socket_;
  return cpus_[core * threads_per_core_ +
               client / static_cast<int>(busy_threads_.size()) % threads_per_core_];
}

// Whether a task would rather run where the one that woke it does. Idle CPUs are only sought inside a socket,
// so this is also how a client and its backend come to share one.
bool Cpus::pulls(const Cpu& sender, const Cpu& previous) const {
  if (previous.running != nullptr) return sender.queue_length <= previous.queue_length;
  return sender.socket != previous.socket && sender.queue_length == 0 &&
         sockets_[sender.socket].busy_cores <= sockets_[previous.socket].busy_cores + 1;
}

// An idle core of the socket, or else an idle thread, or else this CPU.
Cpu& Cpus::idlest_near(Cpu& cpu) {
  const Socket& socket = sockets_[cpu.socket];
  const int size = cores_per_socket_ * threads_per_core_;
  const bool has_idle_core = socket.busy_cores < cores_per_socket_;
  if (socket.busy_threads == size) return cpu;
  for (int number = cpu.number;;
       number = number + 1 == (cpu.socket + 1) * size ? cpu.socket * size : number + 1) {
    Cpu& other = cpus_[number];
    if (has_idle_core ? busy_threads_[other.core] == 0 : other.running == nullptr) return other;
  }
}

bool Cpus::wake(Task& task, Ticks time, Cpu* sender) {
  Cpu& previous = cpus_[task.cpu];
  const bool pulled = !task.pinned && sender != nullptr && pulls(*sender, previous) &&
                      timing_.wake_affine.covers(random_.next());
  Cpu& target = pulled ? *sender : previous;
  Cpu& cpu = !task.pinned && timing_.idle_search.covers(search_random_.next()) ? idlest_near(target) : target;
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
  ++queued_;
}

Task* Cpus::dequeue(Cpu& cpu) {
  Task* task = cpu.queue_head;
  if (task == nullptr) return nullptr;
  cpu.queue_head = task->next_in_queue;
  --cpu.queue_length;
  --queued_;
  return task;
}

// A CPU that is about to idle looks at a few others, mostly of its own socket.
Task* Cpus::steal_for(const Cpu& cpu) {
  constexpr int kLooks = 8;
  constexpr int kLooksInSocket = 6;
  const std::size_t size = cpus_.size() / sockets_.size();
  for (int look = 0; queued_ > 0 && look < kLooks; ++look) {
    const std::size_t other =
        look < kLooksInSocket ? cpu.socket * size + random_.below(size) : random_.below(cpus_.size());
    if (has_movable_task(cpus_[other])) return dequeue(cpus_[other]);
  }
  return nullptr;
}

void Cpus::vacate(Cpu& cpu, Ticks time) {
  Task* next = cpu.queue_length > 0 ? dequeue(cpu) : steal_for(cpu);
  if (next != nullptr) return start(cpu, *next, time + stretch(cpu, timing_.context_switch));
  cpu.running = nullptr;
  count_busy(cpu, -1);
  agenda_.set(cpu.number, Agenda::kNever);
}

void Cpus::rotate(Cpu& cpu, Ticks time) {
  cpu.running->runnable_since = time;
  enqueue(cpu, *cpu.running, false);
  vacate(cpu, time);
}

void Cpus::balance(Cpu& cpu, Ticks time) {
  if (!has_movable_task(cpu) || time / timing_.time_slice <= cpu.queued_since / timing_.time_slice) return;
  if (Cpu& other = idlest_near(cpu); other.running == nullptr) wake_cpu(other, *dequeue(cpu), time);
}

void Cpus::wake_cpu(Cpu& cpu, Task& task, Ticks time) {
  count_busy(cpu, +1);
  start(cpu, task, time + timing_.wake_up);
}

void Cpus::count_busy(const Cpu& cpu, int change) {
  int& threads = busy_threads_[cpu.core];
  Socket& socket = sockets_[cpu.socket];
  socket.busy_cores += static_cast<int>(threads + change > 0) - static_cast<int>(threads > 0);
  socket.busy_threads += change;
  busy_ += change;
  threads += change;
}

void Cpus::start(Cpu& cpu, Task& task, Ticks time) {
  // Half of what a task had in its socket's caches is gone after this many turns of others.
  constexpr Ticks kTurnsToHalve = 600;
  Socket& socket = sockets_[cpu.socket];
  const auto others = static_cast<Ticks>(socket.turns - task.last_turn);
  const Ticks refill = cpus_[task.cpu].socket == cpu.socket
                           ? timing_.cache_refill * others / (others + kTurnsToHalve)
                           : timing_.cache_refill;
  task.waited_for_cpu += time - task.runnable_since;
  task.cpu = cpu.number;
  task.last_turn = ++socket.turns;
  cpu.running = &task;
  cpu.slice_end = time + timing_.time_slice;
  agenda_.set(cpu.number, time + refill);
}

}  // namespace contend::simulated
