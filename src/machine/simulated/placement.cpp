// On which CPU a task starts and wakes, and when it is moved. As in Linux, an idle CPU is sought only among
// those that share a cache.
#include <map>

#include "machine/simulated/cpus.hpp"

namespace contend::simulated {

// Clients go round the sockets or the dies, and get a core each before any shares one.
Cpu& Cpus::scattered(int client, bool over_dies) {
  const auto sockets = static_cast<int>(busy_cores_.size());
  const auto cores = static_cast<int>(timing_.parameters.cores);
  const auto dies = static_cast<int>(timing_.parameters.dies);
  const auto threads = static_cast<int>(timing_.parameters.threads);
  int core = client / sockets % cores;
  if (over_dies && cores % dies == 0) core = core % dies * (cores / dies) + core / dies;
  return cpus_[(client % sockets * cores + core) * threads + client / (sockets * cores) % threads];
}

// The next CPU of the die on whose core no task starts, or else one on which none starts, or else this one.
Cpu& Cpus::roomiest_near(Cpu& home) {
  const Die& die = dies_[home.die];
  const auto threads = static_cast<std::size_t>(timing_.parameters.threads);
  const auto crowding = [&](const Cpu& cpu) -> std::size_t {
    if (cpu.is_home) return threads;
    return std::ranges::count_if(std::span(cpus_).subspan(cpu.core * threads, threads), &Cpu::is_home);
  };
  Cpu* best = &home;
  const auto first = static_cast<std::size_t>(&home - die.cpus.data()) + threads;
  for (std::size_t i = 0; i < die.cpus.size(); ++i) {
    if (Cpu& other = die.cpus[(first + i) % die.cpus.size()]; crowding(other) < crowding(*best))
      best = &other;
  }
  return *best;
}

// This is where the kernel's balancing would lead: every busy task has a core or a thread to itself while
// there are enough, and the two tasks of a client share a die. The kernel cannot tell a backend from its
// client, so half of the pairs change places. A backend then has another for its neighbour as often as it
// would by chance, and the result does not depend on the seed.
void Cpus::settle(std::deque<Task>& tasks, Affinity affinity) {
  std::map<int, Task*> firsts;
  std::vector<std::pair<Task*, Task*>> pairs;
  for (Task& task : tasks) {
    Cpu& home = affinity == Affinity::compact ? cpus_[task.client % cpus_.size()]
                                              : scattered(task.client, affinity == Affinity::none);
    task.cpu = home.number;
    task.pinned = affinity != Affinity::none;
    if (const auto [first, is_first] = firsts.try_emplace(task.client, &task); !is_first && !task.pinned) {
      pairs.emplace_back(first->second, &task);
      first->second->has_partner = task.has_partner = home.is_home = true;
    }
  }
  for (const auto& [first, second] : pairs) {
    Cpu& cpu = roomiest_near(cpus_[second->cpu]);
    cpu.is_home = true;
    second->cpu = cpu.number;
    if (first->client / dies_.size() % 4 >= 2) std::swap(first->cpu, second->cpu);
  }
}

// An idle core of the die, or else an idle thread among the next `looks`, or else this CPU.
Cpu& Cpus::idlest_near(Cpu& cpu, int looks) {
  const Die& die = dies_[cpu.die];
  if (die.idle_threads == 0) return cpu;
  Cpu* other = &cpu;
  for (; die.idle_cores > 0 || looks > 0; --looks) {
    other = other == &die.cpus.back() ? die.cpus.data() : other + 1;
    if (die.idle_cores > 0 ? busy_threads_[other->core] == 0 : other->running == nullptr) return *other;
  }
  return cpu;
}

// A task goes back to its CPU if that is idle, even when the other thread of the core is busy and whole
// cores are not. This is why throughput flattens from half as many clients as cores.
Cpu& Cpus::choose_for(const Task& task, Cpu* sender) {
  Cpu& previous = cpus_[task.cpu];
  if (task.pinned) return previous;
  const bool is_idle = previous.running == nullptr;
  const bool pulled = sender != nullptr &&
                      (is_idle ? sender->queue_length == 0 && sender->die != previous.die
                               : sender->queue_length <= previous.queue_length) &&
                      timing_.wake_affine.covers(random_.next());
  if (is_idle && !pulled) return previous;
  Cpu& target = pulled ? *sender : previous;
  if (!timing_.idle_search.covers(random_.next())) return target;
  return idlest_near(target, timing_.idle_searched_cpus.rounded(random_.next()));
}

Task* Cpus::pull_for(const Cpu& cpu) {
  const Die& die = dies_[cpu.die];
  if (die.queued == 0 || !timing_.idle_pull.covers(random_.next())) return nullptr;
  Cpu& busiest = *std::ranges::max_element(die.cpus, {}, &Cpu::queue_length);
  return has_movable_task(busiest) ? dequeue(busiest) : nullptr;
}

void Cpus::balance(Cpu& cpu, Ticks time) {
  if (!has_movable_task(cpu) || time / timing_.time_slice <= cpu.queued_since / timing_.time_slice) return;
  const Die& die = dies_[cpu.die].idle_threads > 0 ? dies_[cpu.die]
                                                   : *std::ranges::max_element(dies_, {}, &Die::idle_threads);
  if (die.idle_threads == 0) return;
  wake_cpu(idlest_near(die.cpus.front(), static_cast<int>(die.cpus.size())), *dequeue(cpu), time);
}

}  // namespace contend::simulated
