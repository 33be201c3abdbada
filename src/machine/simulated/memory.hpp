// What an access to shared memory costs. docs/accuracy.md has the rules and the reasons for them.
//
// A miss has two phases: the core queues for the cache line, and takes it and makes the access only when it
// arrives. Doing the access at the request would send every retried compare-and-swap to the back of the
// queue, and throughput would collapse as it does not on hardware. For speed, the phases are merged on a
// cache line that nobody else is waiting for, and a cache line that no other task has used lately needs no
// synchronizing at all.
#pragma once

#include "machine/access.hpp"
#include "machine/simulated/interconnect.hpp"
#include "machine/simulated/line_observer.hpp"
#include "machine/simulated/lines.hpp"
#include "machine/simulated/scheduler.hpp"

namespace contend::simulated {

class Memory {
 public:
  Memory(const Arena& arena, const Timing& timing, Scheduler& scheduler, std::uint64_t seed)
      : timing_(timing),
        scheduler_(scheduler),
        lines_(arena, timing.parameters),
        interconnect_(timing),
        random_(seed, ~1ULL) {}

  bool covers(const void* address) const { return lines_.covers(address); }
  void observe(LineObserver* observer) { observer_ = observer; }

  // Returns when the access takes place.
  template <Access kind>
  void access(const void* address);

  // One event for the whole range.
  void bulk(Bulk kind, const void* address, std::size_t size, std::size_t entries);

  // machine/port.hpp describes these two.
  void touch_block(const void* stand_in, int lines, Touch touch);
  void copy_block(const void* stand_in, std::size_t size, Touch touch);

  // Waits for the running task's buffered stores.
  void drain_stores();

  int pause(const void* word, int max);

  // When a core gets a cache line. The scheduler calls it in the order of time, which saves switching
  // to a task that would only be told to wait.
  Ticks request(Line& line, unsigned core, bool writes, Ticks time);

 private:
  struct Spinner {
    const Line* line;
    const Cpu* cpu;
    Ticks since;
  };

  struct BufferedStore {
    const void* address;
    Distance distance;
  };

  // Notes the use, and evicts a cache line that has lain untouched for long.
  void visit(Line& line);

  bool follows_on(const Line& line, Access kind) const;
  bool needs_broadcast(const Line& line, unsigned core, Distance distance) const;

  // Counts the transfer and returns its latency.
  Ticks fetch(Distance distance);

  // An access out of the order of time. Returns what it would stall for alone.
  Ticks take_at_once(const void* address, Line& line, bool writes);

  Ticks serve_clean_read(Line& line, Ticks time);
  Ticks serve_transfer(Line& line, Ticks time, Distance distance);

  bool migrates(const Line& line, unsigned core);
  void take(Line& line, bool writes);
  void note_write(Line& line);
  void release_spinners(Line& line);
  void report(const void* address, bool writes, bool had, Ticks stalled, Distance distance, bool bulk) const;
  void report_slowest_store(Ticks stalled, BufferedStore next);

  template <Access kind>
  void access_with_care(const void* address);
  template <Access kind>
  void perform(Line& line);
  template <Access kind>
  void miss(Line& line);
  template <Access kind>
  void complete(Line& line);

  const Timing& timing_;
  Scheduler& scheduler_;
  Lines lines_;
  Interconnect interconnect_;
  Random random_;
  LineObserver* observer_ = nullptr;
  std::vector<Spinner> spinners_;
  std::vector<BufferedStore> slowest_stores_;  // by task, while observed
};

}  // namespace contend::simulated
