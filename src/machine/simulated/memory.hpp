// What an access to shared memory costs the running task. coherence.hpp says when a core gets a cache line,
// and ordering.hpp which accesses wait for their turn in virtual time.
#pragma once

#include "machine/access.hpp"
#include "machine/simulated/coherence.hpp"
#include "machine/simulated/line_observer.hpp"
#include "machine/simulated/ordering.hpp"

namespace contend::simulated {

class Memory {
 public:
  Memory(const Timing& timing, const Lines& lines, Scheduler& scheduler, Coherence& coherence, bool exact)
      : timing_(timing),
        lines_(lines),
        scheduler_(scheduler),
        coherence_(coherence),
        ordering_(scheduler, exact) {}

  void observe(LineObserver* observer) { observer_ = observer; }

  // Returns when the access takes place.
  template <Access kind>
  void access(const void* address);

  // One event for the whole range.
  void bulk(Bulk kind, const void* address, std::size_t size, std::size_t entries);

  // machine/port.hpp describes these two.
  void touch_block(const void* stand_in, int lines, Touch touch);
  void copy_block(const void* stand_in, std::size_t size, Touch touch);

  // SimulatedMachine describes these two.
  void read_ahead(const void* address);
  void fill_block(const void* block, std::size_t size);

  // Waits for the running task's buffered stores.
  void drain_stores();

  int pause(const void* word, int max);

  void fail_cas();

  // The running task is about to wait, presumably for the word that it used last.
  void note_contention() const;

 private:
  struct BufferedStore {
    const void* address;
    Distance distance;
  };

  // Notes the use, and evicts a cache line that has lain untouched for long.
  void visit(Line& line, bool atomic);

  // An access out of the order of time. Returns what it would stall for alone.
  Ticks take_at_once(const void* address, Line& line, bool writes);

  void note_write(Line& line);
  void report(const void* address, bool writes, bool had, Ticks stalled, Distance distance, bool bulk) const;
  void report_slowest_store(Ticks stalled, BufferedStore next);

  // For an access that is observed, or whose task has run as far ahead as it may.
  template <Access kind>
  void access_slowly(const void* address);
  template <Access kind>
  void perform(Line& line);
  template <Access kind>
  bool stays_in_store_buffer(const Line& line) const;
  template <Access kind>
  void miss(Line& line);
  template <Access kind>
  void complete(Line& line);

  const Timing& timing_;
  const Lines& lines_;
  Scheduler& scheduler_;
  Coherence& coherence_;
  Ordering ordering_;
  LineObserver* observer_ = nullptr;
  std::vector<BufferedStore> slowest_stores_;  // by task, while observed
};

}  // namespace contend::simulated
