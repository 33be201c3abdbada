// Tasks that spin on a cache line. Reading it again tells nothing new while their core has a copy, so they
// are parked until that copy is taken away or written. From then on they stall on a miss, which counts as one
// spin.
#pragma once

#include <vector>

#include "machine/simulated/lines.hpp"
#include "machine/simulated/scheduler.hpp"

namespace contend::simulated {

class Spinners {
 public:
  Spinners(const Timing& timing, Scheduler& scheduler) : timing_(timing), scheduler_(scheduler) {}

  // Parks the running task for at most `max` pauses, and returns how many it made.
  int park(Line& line, int max) {
    const Cpu* cpu = &scheduler_.cpu();
    const Ticks since = scheduler_.now();
    if (line.receiver != 0 && scheduler_.cpu(line.receiver - 1).takes_whole) {
      max = static_cast<int>(std::min<Ticks>(max, pauses_between(since, line.leaves_at)));
    } else {
      line.watched = true;
      parked_.push_back({&line, cpu, since});
    }
    scheduler_.spin(max * timing_.pause);
    const auto pauses = static_cast<int>((scheduler_.now() - since) / timing_.pause);
    if (pauses == max) std::erase_if(parked_, [&](const Parked& each) { return each.cpu == cpu; });
    return pauses;
  }

  // Each notices at the end of the pause that it is in at this time.
  [[gnu::noinline]] void release(Line& line, Ticks time) {
    line.watched = false;
    std::erase_if(parked_, [&](const Parked& each) {
      if (each.line != &line) return false;
      scheduler_.cut_short(*each.cpu, each.since + pauses_between(each.since, time) * timing_.pause);
      return true;
    });
  }

 private:
  struct Parked {
    const Line* line;
    const Cpu* cpu;
    Ticks since;
  };

  Ticks pauses_between(Ticks start, Ticks end) const {
    return std::max<Ticks>(0, end - start) / timing_.pause + 1;
  }

  const Timing& timing_;
  Scheduler& scheduler_;
  std::vector<Parked> parked_;
};

}  // namespace contend::simulated
