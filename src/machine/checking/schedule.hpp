// The choices that make up a schedule, and how a run can end.
//
// A schedule lists the choices at which a run deviates from the usual order. In the usual order, a task runs
// until it must wait, the next one takes over round-robin, every load sees the newest value, and a spin goes
// on until its word changes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "machine/control.hpp"

namespace contend::checking {

inline constexpr int kMaxTasks = 32;

// A bit for each task, or for each answer to a choice.
using Bits = std::uint32_t;
constexpr Bits only(int index) { return Bits{1} << index; }

// The first of `tasks` after `task`, wrapping around.
constexpr TaskId next_in_turn(Bits tasks, TaskId task) {
  const Bits later = tasks & (~Bits{1} << task);
  return std::countr_zero(later != 0 ? later : tasks);
}

// "A" for task 0.
inline std::string task_name(TaskId task) {
  return (task < 26 ? "" : "A") + std::string{static_cast<char>('A' + task % 26)};
}

struct Choice {
  enum class Kind : std::uint8_t {
    who_runs,  // the answer is a task
    how_old,   // how many stores back an access reads
    give_up,   // 1: the task's pauses return at once for a while, so that a bounded spin runs out
    unusual,   // 1: in a subject, a weak CAS fails, a wait ends early, or a spin does not yield
  };

  Kind kind;
  TaskId task;

  // Counts this task's own steps, so that leaving out one deviation seldom moves the others.
  int moment;

  auto operator<=>(const Choice&) const = default;
};

struct Answers {
  int usual;
  Bits possible;
  Bits unforced;              // those that preempt nobody and read nothing stale
  bool yielding = false;      // the task could go on, but has asked that others run
  bool in_long_step = false;  // the task is in a long computation or an I/O
  bool unlocked = false;      // the task has released a lock or begun an operation since its last step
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

enum class Verdict { ok, deadlock, livelock, race, invariant, end };
inline constexpr std::array kVerdictNames{"ok", "deadlock", "livelock", "race", "invariant"};
static_assert(kVerdictNames.size() == static_cast<std::size_t>(Verdict::end));

struct Outcome {
  Verdict verdict = Verdict::ok;
  std::string message{};
  bool at_rest = false;  // every task finished, and the final state is wrong
};

}  // namespace contend::checking
