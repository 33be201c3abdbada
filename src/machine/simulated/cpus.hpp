// The CPUs and their run queues: which task runs where, after the manner of Linux.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "machine/affinity.hpp"
#include "machine/simulated/agenda.hpp"
#include "machine/simulated/lines.hpp"
#include "machine/simulated/private_caches.hpp"
#include "machine/simulated/task.hpp"

namespace contend::simulated {

struct alignas(kLineSize) Cpu {
  Task* running = nullptr;
  Ticks slice_end = 0;

  std::int16_t number = 0;
  std::int16_t core = 0;
  std::int16_t die = 0;
  std::int16_t socket = 0;

  // A cache line that the running task wants when its time comes, and its request: see Coherence.
  Line* wanted_line = nullptr;
  Access wanted_for{};
  bool takes_whole = false;  // It gets the only copy, and not a shared one.
  bool is_queued = false;
  Ticks asked_at = 0;
  Ticks occupancy = 0;
  Cpu* next_waiter = nullptr;
  Cpu* last_waiter = nullptr;  // only in the leader of a queue

  int queue_length = 0;
  Task* queue_head = nullptr;
  Task* queue_tail = nullptr;
  Ticks queued_since = 0;  // when the queue was last empty
  Ticks idle_since = 0;
  bool is_home = false;  // some task starts on it

  bool wants_to_write() const { return is_write(wanted_for); }
};

class Cpus {
 public:
  // A CPU's entry in the agenda is the time at which its running task goes on.
  Cpus(const Timing& timing, const Lines& lines, Agenda& agenda, std::uint64_t seed);

  Cpu& operator[](std::size_t number) { return cpus_[number]; }

  // Chooses where the tasks start.
  void settle(std::deque<Task>& tasks, Affinity affinity);

  // How long work takes on this CPU now, given who else is running.
  Ticks stretch(const Cpu& cpu, Ticks ticks) const {
    ticks = load_slowdowns_[busy_cores_[cpu.socket]] * ticks;
    return busy_threads_[cpu.core] > 1 ? timing_.sibling * ticks : ticks;
  }

  // `sender` is the CPU of a waker that is about to block. Returns whether a CPU has to be interrupted.
  bool wake(Task& task, Ticks time, Cpu* sender);

  // The running task blocks or ends, or goes to the back of the queue.
  void vacate(Cpu& cpu, Ticks time);
  void rotate(Cpu& cpu, Ticks time);

  // Gives a waiting task to an idle CPU, if the kernel's clock has ticked since the queue formed.
  void balance(Cpu& cpu, Ticks time);

  PrivateCaches caches;

 private:
  struct Die {
    std::span<Cpu> cpus;
    int idle_cores = 0;
    int idle_threads = 0;
    int queued = 0;
  };

  // placement.cpp
  Cpu& scattered(int client, bool over_dies);
  Cpu& roomiest_near(Cpu& home);
  Cpu& choose_for(const Task& task, Cpu* sender);
  Cpu& idlest_near(Cpu& cpu, int looks);
  Task* pull_for(const Cpu& cpu);

  static bool has_movable_task(const Cpu& cpu) { return cpu.queue_length > 0 && !cpu.queue_head->pinned; }
  void enqueue(Cpu& cpu, Task& task, bool at_front);
  Task* dequeue(Cpu& cpu);
  void count_busy(const Cpu& cpu, int change);
  void wake_cpu(Cpu& cpu, Task& task, Ticks time);
  void start(Cpu& cpu, Task& task, Ticks time);

  const Timing& timing_;
  Agenda& agenda_;
  Random random_;
  std::vector<Cpu> cpus_;
  std::vector<Die> dies_;
  std::vector<int> busy_threads_;       // by core
  std::vector<int> busy_cores_;         // by socket
  std::vector<Factor> load_slowdowns_;  // by a socket's busy cores
};

}  // namespace contend::simulated
