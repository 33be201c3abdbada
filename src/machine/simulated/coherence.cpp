#include "machine/simulated/coherence.hpp"

namespace contend::simulated {
namespace {

void join_halfway(Cpu& leader, Cpu& cpu) {
  Cpu* middle = &leader;
  for (const Cpu* ahead = leader.next_waiter; ahead != nullptr && ahead->next_waiter != nullptr;
       ahead = ahead->next_waiter->next_waiter)
    middle = middle->next_waiter;
  cpu.next_waiter = std::exchange(middle->next_waiter, &cpu);
  if (leader.last_waiter == middle) leader.last_waiter = &cpu;
}

}  // namespace

// Starts the cache line on its way to a CPU that lacks it, and returns when it arrives.
[[gnu::always_inline]] inline Ticks Coherence::send(Line& line, Cpu& cpu, Ticks time) {
  const Distance distance = lines_.to_reach(line, cpu.core, cpu.wants_to_write());
  cpu.takes_whole = cpu.wants_to_write() || migrates(line, cpu.core);
  // A copy of a line that nobody has changed comes from a shared cache.
  const bool is_clean_read = !cpu.takes_whole && !line.dirty && distance == near;
  cpu.occupancy = is_clean_read ? timing_.read_occupancy : timing_.occupancy[distance];
  const int haste = cpu.running->haste;
  const Ticks busy = with_invalidation(cpu.occupancy, line, distance, cpu.wants_to_write());
  const Ticks transit = (crosses(distance) ? interconnect.stretch(busy) : busy) >> haste;
  const Ticks latency = fetch(line, distance, cpu.wants_to_write()) >> haste;
  Ticks arrival = std::max(cpu.asked_at + latency, std::max(line.leaves_at, time) + transit);
  if (needs_broadcast(line, cpu, cpu.wanted_for)) arrival = std::max(arrival, interconnect.broadcast(time));
  line.leaves_at = arrival - transit;
  if (line.watched && cpu.takes_whole) [[unlikely]]
    spinners.release(line, line.leaves_at);
  return arrival;
}

// A core that gets the line for itself keeps it for a moment. One that gets a shared copy delays nobody.
[[gnu::always_inline]] inline void Coherence::receive(Line& line, Cpu& cpu, Ticks time) {
  take(line, cpu.core, cpu.takes_whole);
  line.leaves_at = time;
  if (!cpu.takes_whole) return;
  const auto mean = static_cast<std::uint64_t>(timing_.keep * cpu.occupancy);
  line.leaves_at += (cpu.wants_to_write() ? timing_.atomic : timing_.access) +
                    static_cast<Ticks>(random_.below(2 * mean + 1));
}

Ticks Coherence::request(Cpu& cpu, Ticks time) {
  Line& line = *cpu.wanted_line;
  Cpu* const leader = line.receiver != 0 ? &scheduler_.cpu(line.receiver - 1) : nullptr;
  if (line.allows(cpu.core, cpu.wants_to_write()) &&
      (leader == nullptr || time < line.leaves_at || !(cpu.wants_to_write() || leader->takes_whole))) {
    cpu.wanted_line = nullptr;
    return time;
  }
  cpu.asked_at = time;
  cpu.next_waiter = nullptr;
  if (leader != nullptr) {
    if (cpu.running->haste == 0) [[likely]] {
      leader->last_waiter = leader->last_waiter->next_waiter = &cpu;
    } else {
      join_halfway(*leader, cpu);
    }
    cpu.is_queued = true;
    scheduler_.resume_at(cpu, Agenda::kNever);
    return time;
  }
  // Whoever asks later is served later, so a fast simulation hands a cache line that has lain unused for a
  // while over at once. That would be too early for one that first has to wait for its invalidations, or
  // whose many readers would lose their copies before their time.
  constexpr int kManyReaders = 8;
  const bool is_unused = !exact_ && time - line.leaves_at > timing_.latency[remote] &&
                         !(cpu.wants_to_write() && line.sharers >= kManyReaders) &&
                         !needs_broadcast(line, cpu, cpu.wanted_for);
  const Ticks arrival = send(line, cpu, time);
  if (is_unused) {
    receive(line, cpu, arrival);
    cpu.wanted_line = nullptr;
    return arrival;
  }
  line.receiver = cpu.number + 1;
  cpu.last_waiter = &cpu;
  cpu.is_queued = true;
  scheduler_.resume_at(cpu, arrival);
  return time;
}

// Chooses who is served next: a reader that can get a copy within its own die, or else the oldest waiter, or
// by chance the nearest. Returns its predecessor in the queue.
inline Cpu& Coherence::before_next(const Line& line, Cpu& leader) {
  if (leader.next_waiter == leader.last_waiter) return leader;
  for (Cpu* at = &leader; !leader.takes_whole && at->next_waiter != nullptr; at = at->next_waiter) {
    if (!at->next_waiter->wants_to_write() && lines_.to_read(line, at->next_waiter->core) == near) return *at;
  }
  if (!timing_.near_first.covers(random_.next())) return leader;
  Cpu* before = &leader;
  Distance least = lines_.between(leader.core, leader.next_waiter->core);
  for (Cpu* at = leader.next_waiter; least != near && at->next_waiter != nullptr; at = at->next_waiter) {
    if (const Distance distance = lines_.between(leader.core, at->next_waiter->core); distance < least) {
      least = distance;
      before = at;
    }
  }
  return *before;
}

// Makes the next waiter the leader of the others.
inline Cpu& Coherence::next_after(const Line& line, Cpu& leader) {
  Cpu* const before = &before_next(line, leader);
  Cpu& next = *before->next_waiter;
  next.last_waiter = leader.last_waiter;
  if (before == &leader) return next;
  if (next.last_waiter == &next) next.last_waiter = before;
  before->next_waiter = std::exchange(next.next_waiter, leader.next_waiter);
  return next;
}

void Coherence::arrive(Cpu& cpu, Ticks time) {
  Line& line = *std::exchange(cpu.wanted_line, nullptr);
  cpu.is_queued = false;
  if (!line.allows(cpu.core, cpu.takes_whole)) receive(line, cpu, time);
  line.receiver = 0;
  if (cpu.next_waiter == nullptr) return;
  Cpu& next = next_after(line, cpu);
  line.receiver = next.number + 1;
  next.takes_whole = next.wants_to_write();
  // The line may have come to the core for its other thread.
  const bool has_it = line.allows(next.core, next.wants_to_write());
  scheduler_.resume_at(next, has_it ? time + timing_.atomic : send(line, next, time));
}

}  // namespace contend::simulated
