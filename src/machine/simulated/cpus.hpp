// The CPUs and their run queues: which task runs where, after the manner of Linux.
#pragma once

#include <vector>

#include "machine/affinity.hpp"
#include "machine/simulated/agenda.hpp"
#include "machine/simulated/task.hpp"

namespace contend::simulated {

struct alignas(kLineSize) Cpu {
  Task* running = nullptr;
  Ticks slice_end = 0;

  // A cache line that the running task wants when its time comes: see Memory::request.
  Line* wanted_line = nullptr;
  bool wants_to_write = false;
  bool is_queued = false;  // for that cache line

  std::int16_t number = 0;
  std::int16_t core = 0;
  std::int16_t socket = 0;
  int queue_length = 0;
  Task* queue_head = nullptr;
  Task* queue_tail = nullptr;
  Ticks queued_since = 0;  // when the queue was last empty
};

class Cpus {
 public:
  // A CPU's entry in the agenda is the time at which its running task goes on.
  Cpus(const Timing& timing, Agenda& agenda, std::uint64_t seed);

  Cpu& operator[](std::size_t number) { return cpus_[number]; }
  std::size_t size() const { return cpus_.size(); }

  // Where a client starts. Without an affinity, that is where `scatter` would pin it.
  const Cpu& first_place_of(int client, Affinity affinity) const;

  // How long work takes on this CPU now, given who else is running.
  Ticks stretch(const Cpu& cpu, Ticks ticks) const {
    ticks = load_slowdowns_[sockets_[cpu.socket].busy_cores] * ticks;
    ticks = remote_slowdowns_[busy_ - sockets_[cpu.socket].busy_threads] * ticks;
    return busy_threads_[cpu.core] > 1 ? timing_.sibling * ticks : ticks;
  }

  // `sender` is the CPU of a waker that is about to block. Returns whether a CPU has to be interrupted.
  bool wake(Task& task, Ticks time, Cpu* sender);

  // The running task blocks or ends, or goes to the back of the queue.
  void vacate(Cpu& cpu, Ticks time);
  void rotate(Cpu& cpu, Ticks time);

  // Gives a waiting task to an idle CPU of the socket, if the kernel's clock has ticked since the queue
  // formed.
  void balance(Cpu& cpu, Ticks time);

 private:
  struct Socket {
    int busy_cores = 0;
    int busy_threads = 0;
    std::uint64_t turns = 0;  // how often a task has started on it
  };

  static bool has_movable_task(const Cpu& cpu) { return cpu.queue_length > 0 && !cpu.queue_head->pinned; }
  bool pulls(const Cpu& sender, const Cpu& previous) const;
  Cpu& idlest_near(Cpu& cpu);
  void enqueue(Cpu& cpu, Task& task, bool at_front);
  Task* dequeue(Cpu& cpu);
  Task* steal_for(const Cpu& cpu);
  void count_busy(const Cpu& cpu, int change);
  void wake_cpu(Cpu& cpu, Task& task, Ticks time);
  void start(Cpu& cpu, Task& task, Ticks time);

  const Timing& timing_;
  Agenda& agenda_;
  Random random_;
  Random search_random_;
  int threads_per_core_;
  int cores_per_socket_;
  int queued_ = 0;
  int busy_ = 0;
  std::vector<Cpu> cpus_;
  std::vector<int> busy_threads_;  // by core
  std::vector<Socket> sockets_;
  std::vector<Factor> load_slowdowns_;    // by a socket's busy cores
  std::vector<Factor> remote_slowdowns_;  // by the busy threads of the other sockets
};

}  // namespace contend::simulated
