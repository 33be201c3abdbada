// A schedule is the list of choices at which a run leaves the usual course. The usual course is: a task runs
// until it must wait, the next one in turn takes over, every load sees the newest value, and a spin goes on
// until its word changes.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "machine/control.hpp"

namespace contend::checking {

inline constexpr int kMaxTasks = 8;

// A bit for each task, or for each answer to a choice.
using Bits = std::uint32_t;
constexpr Bits only(int index) { return Bits{1} << index; }

// The first of `tasks` after `task`, going round.
constexpr TaskId next_in_turn(Bits tasks, TaskId task) {
  const Bits later = tasks & ~(only(task + 1) - 1);
  return std::countr_zero(later != 0 ? later : tasks);
}

struct Choice {
  enum class Kind : std::uint8_t {
    who_runs,  // the answer is a task
    how_old,   // how many stores back a load reads
    give_up,   // 1: the task's pauses return at once for a while, so that a bounded spin runs out
    unusual,   // 1: in a subject, a weak CAS fails, a wait ends early, or a spin goes on while others could
               // run
  };

  Kind kind;
  TaskId task;

  // Counts this task's own steps, so that leaving out one deviation seldom moves the others.
  int moment;

  bool operator==(const Choice&) const = default;
};

struct Answers {
  int usual;
  Bits possible;
  Bits unforced;              // those that preempt nobody and read nothing stale
  bool yielding = false;      // the task could go on, but has asked that others run
  bool in_long_step = false;  // it is where a real one would spend most of its time
  bool unlocked = false;      // it has let go of a lock since its last step
};

class Chooser {
 public:
  virtual ~Chooser() = default;

  // Asked only where more than one answer is possible.
  virtual int choose(const Choice& choice, const Answers& answers) = 0;
};

struct Deviation {
  Choice choice;
  int answer;

  bool operator==(const Deviation&) const = default;
};

using Schedule = std::vector<Deviation>;

}  // namespace contend::checking
