// When a core gets a cache line. docs/accuracy.md has the rules and the reasons for them.
//
// A cache line goes to one core at a time, and the others queue for it. It arrives no sooner than one latency
// after the request, and no sooner than one occupancy after it has left the core before. That core keeps it
// for a short time, so a compare-and-swap that is retried at once tends to succeed.
#pragma once

#include "machine/simulated/interconnect.hpp"
#include "machine/simulated/lines.hpp"
#include "machine/simulated/scheduler.hpp"
#include "machine/simulated/spinners.hpp"

namespace contend::simulated {

class Coherence {
 public:
  Coherence(const Timing& timing, const Lines& lines, Scheduler& scheduler, bool exact, std::uint64_t seed)
      : interconnect(timing),
        spinners(timing, scheduler),
        timing_(timing),
        lines_(lines),
        scheduler_(scheduler),
        exact_(exact),
        random_(seed, ~1ULL) {}

  // The scheduler calls these two in the order of time. A request either queues the CPU for its wanted line,
  // or gives it the line and returns when it may go on.
  Ticks request(Cpu& cpu, Ticks time);
  void arrive(Cpu& cpu, Ticks time);

  // A miss that passes the queue, out of the order of time. Returns its latency.
  Ticks take_at_once(Line& line, unsigned core, bool writes) {
    const Ticks latency = fetch(line, lines_.to_reach(line, core, writes), writes);
    take(line, core, writes || migrates(line, core));
    return latency;
  }

  // Whether this access by the CPU's task has to go through the machine's queue for invalidations.
  bool needs_broadcast(const Line& line, const Cpu& cpu, Access access) const {
    return is_write(access) && access != Access::modify &&
           line.sharers - static_cast<int>(line.is_at(cpu.core)) >= timing_.broadcast_sharers &&
           timing_.broadcast > 0 && line.was_written_by_another(cpu.running->id) &&
           lines_.to_write(line, cpu.core) == remote;
  }

  Interconnect interconnect;
  Spinners spinners;

 private:
  // A writer must wait until every core that shares the line has given up its copy.
  Ticks with_invalidation(Ticks ticks, const Line& line, Distance distance, bool writes) const {
    if (!writes || line.sharers < 2) return ticks;
    return (distance == remote ? timing_.remote_invalidation : timing_.near_invalidation) * ticks;
  }

  // Counts the transfer and returns its latency.
  Ticks fetch(const Line& line, Distance distance, bool writes) {
    scheduler_.counts.local_transfers += distance <= far ? 1 : 0;
    if (distance == near && !writes && line.owner == 0) return timing_.shared_read;
    const Ticks latency = with_invalidation(timing_.latency[distance], line, distance, writes);
    if (!crosses(distance)) return latency;
    scheduler_.counts.remote_transfers += distance == remote ? 1 : 0;
    interconnect.carry(1, scheduler_.settled());
    return interconnect.stretch(latency);
  }

  // Some processors expect the reader of a freshly written line to write it next, and give it the only copy.
  bool migrates(const Line& line, unsigned core) {
    return !timing_.migration.is_zero() && line.dirty && !line.is_at(core) &&
           timing_.migration.covers(random_.next());
  }

  void take(Line& line, unsigned core, bool whole) const {
    whole ? lines_.own(line, core) : Lines::share(line, core);
  }

  Ticks send(Line& line, Cpu& cpu, Ticks time);
  void receive(Line& line, Cpu& cpu, Ticks time);
  Cpu& before_next(const Line& line, Cpu& leader);
  Cpu& next_after(const Line& line, Cpu& leader);

  const Timing& timing_;
  const Lines& lines_;
  Scheduler& scheduler_;
  bool exact_;
  Random random_;
};

}  // namespace contend::simulated
