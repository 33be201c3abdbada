// What a task pays for its private data, which the simulator knows only by its size.
//
// A cache keeps that data until what other tasks have used since no longer fits beside it. What has left the
// core's cache comes from the die's, and what has left that from memory.
#pragma once

#include <cmath>
#include <vector>

#include "machine/simulated/lines.hpp"
#include "machine/simulated/task.hpp"

namespace contend::simulated {

class PrivateCaches {
 public:
  struct Place {
    int core;
    int die;
  };

  PrivateCaches(const Timing& timing, const Lines& lines) : timing_(timing), lines_(lines) {}

  // CPUs are added in the order of their numbers.
  void add_cpu(Place place) {
    places_.push_back(place);
    core_kb_.resize(place.core + 1);
    die_kb_.resize(place.die + 1);
  }

  // The task starts a turn on this CPU. Returns what it has to pay for the data that every turn needs.
  Ticks begin_turn(Task& task, int cpu) {
    const double missing = use(task.last_turn, cpu, timing_.parameters.task_footprint_kb);
    return static_cast<Ticks>(static_cast<double>(timing_.cache_refill) * missing);
  }

  // The running task goes through further data. Its local work already holds what that costs a task that has
  // the caches to itself, so this returns only the rest.
  Ticks use_large(Task& task, std::size_t bytes) {
    const double kb = static_cast<double>(bytes) / 1024;
    const double missing = use(task.last_large_use, task.cpu, kb) - missing_share(kb, kb, near);
    return static_cast<Ticks>(std::max(0.0, missing) * static_cast<double>(bytes) / kLineSize *
                              static_cast<double>(timing_.latency[from_memory]) /
                              timing_.parameters.private_misses);
  }

 private:
  // Returns the cost of fetching the data again, as a share of fetching all of it from memory.
  double use(CacheMark& mark, int cpu, double kb) {
    const Place last = places_[mark.cpu];
    const Place here = places_[cpu];
    const double missing =
        missing_share(last.core == here.core ? kb + core_kb_[here.core] - mark.core_kb : HUGE_VAL,
                      kb + die_kb_[last.die] - mark.die_kb, lines_.between(last.core, here.core));
    mark = {cpu, core_kb_[here.core] += kb, die_kb_[here.die] += kb};
    return missing;
  }

  // Each size is what has gone through that cache since the data was last used, with the data itself.
  double missing_share(double core_kb, double die_kb, Distance to_die_cache) const {
    const double in_core = std::min(1.0, timing_.parameters.core_cache_kb / core_kb);
    const double in_die = std::clamp(timing_.parameters.shared_cache_mb * 1024 / die_kb, in_core, 1.0);
    return (in_die - in_core) * static_cast<double>(timing_.latency[to_die_cache]) /
               static_cast<double>(timing_.latency[from_memory]) +
           1 - in_die;
  }

  const Timing& timing_;
  const Lines& lines_;
  std::vector<Place> places_;
  std::vector<double> core_kb_;  // all that has gone through each core's cache
  std::vector<double> die_kb_;
};

}  // namespace contend::simulated
