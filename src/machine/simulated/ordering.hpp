// Which accesses wait for their turn in virtual time.
//
// An exact simulation orders every atomic access. That takes an event and a switch of fibers each time,
// although two tasks seldom want one cache line at once. A fast simulation therefore orders the accesses to
// hot cache lines, and lets the others run a short way ahead. A cache line heats up when two tasks use it
// at nearly the same time, cools down when they do not, and is hot at once when a task has to wait for it.
//
// The constants here trade speed for exactness, and are no part of the model: `--exact` does without them.
#pragma once

#include "machine/simulated/lines.hpp"
#include "machine/simulated/scheduler.hpp"
#include "machine/simulated/simulated_machine.hpp"

namespace contend::simulated {

// Notes the use of a cache line, and returns the time since the one before. That is negative if the last
// user is ahead in time.
inline Ticks touch(Line& line, Ticks time) {
  constexpr int kCoarseBits = 12;  // units of 256 ns, which wrap after 18 minutes
  constexpr std::uint32_t kMaxAhead = 1 << 16;
  const auto now = static_cast<std::uint32_t>(time >> kCoarseBits);
  return (Ticks{now - std::exchange(line.touched, now) + kMaxAhead} - kMaxAhead) * (1 << kCoarseBits);
}

inline void make_hot(Line& line) { line.heat = 255; }

inline void note_user(Line& line, TaskId task, Ticks age) {
  constexpr Ticks kCollidesWithin = ticks_of(500ns);
  constexpr int kHeatOfCollision = 16;
  const auto user = static_cast<std::uint16_t>(task);
  if (std::exchange(line.last_task, user) == user) return;
  const int change = std::abs(age) < kCollidesWithin ? kHeatOfCollision : -1;
  line.heat = static_cast<std::uint8_t>(std::clamp(line.heat + change, 0, 255));
}

inline bool is_hot(const Line& line) { return line.heat > 32; }

class Ordering {
 public:
  Ordering(const Scheduler& scheduler, bool exact)
      : scheduler_(scheduler),
        max_lead_(exact ? -1 : ticks_of(kMaxLead)),
        max_hot_lead_(exact ? -1 : ticks_of(20ns)) {}

  bool orders_miss(const Line& line, bool atomic) const {
    return is_hot(line) || line.receiver != 0 || (atomic && lead() > max_lead_);
  }

  // Nobody can take a cache line from a core before it leaves, so until then there is nothing to order. A
  // plain access is otherwise ordered by the lock that protects it.
  bool orders_hit(const Line& line, bool atomic, bool writes) const {
    if (scheduler_.now() < line.leaves_at) return false;
    if (line.receiver != 0 || !atomic) return line.receiver != 0;
    return is_hot(line) ? writes || lead() > max_hot_lead_ : lead() > max_lead_;
  }

 private:
  // How far the running task is ahead of all others.
  Ticks lead() const { return scheduler_.now() - scheduler_.settled(); }

  const Scheduler& scheduler_;
  Ticks max_lead_;
  Ticks max_hot_lead_;  // of a load that hits, as in a spin loop
};

}  // namespace contend::simulated
