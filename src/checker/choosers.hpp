// The ways of choosing a schedule: at random, from a script, and one after another.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "machine/checking/schedule.hpp"
#include "support/random.hpp"

namespace contend::checking {

// PCT (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010): tasks get random priorities, the highest one
// that can run does, and at a few random points the running task drops below the others. So a task can stand
// still at one step for as long as the rest need, which uniformly random switching almost never allows.
//
// In half of the schedules, a task that is in a long step may drop too. That causes contention without using
// up the change points, which are then left for narrow race windows. In a third of the schedules, a change
// point is delayed until the next lock release: most steps of a protocol end with one, and there are far
// fewer releases than steps.
class RandomPriorities final : public Chooser {
 public:
  // `length` is a guess at the number of choices of who runs. With 0 no priority changes.
  RandomPriorities(Random& random, int length);

  int choose(const Choice& choice, const Answers& answers) override;
  int length() const { return choices_; }

 private:
  static constexpr int kMaxChanges = 16;

  TaskId highest(const Choice& choice, const Answers& answers);

  Random& random_;
  std::array<int, kMaxTasks> priorities_{};
  std::array<int, kMaxChanges> change_points_{};  // the next one last
  int changes_ = 0;
  int choices_ = 0;
  int floor_ = 0;
  bool drops_to_floor_;
  bool between_locks_;
  std::uint64_t stale_eighths_;
  std::uint64_t long_step_eighths_;
  bool gives_up_;
  std::optional<std::uint64_t> unusual_eighths_;  // drawn at the first such choice
};

// Draws random schedules of random plots. The first schedule of each input seed measures the length of a run,
// which the following schedules need to place their change points.
class Sampler {
 public:
  Sampler(Random random, std::uint64_t schedules_per_input)
      : random_(random), schedules_per_input_(schedules_per_input) {}

  // Draws the next input seed and chooser, and returns the result of run(input_seed, chooser).
  template <class Run>
  auto next(Run run) {
    if (drawn_++ % schedules_per_input_ == 0) {
      input_seed_ = static_cast<std::uint32_t>(random_.below(kInputSeeds));
      length_ = 0;
    }
    RandomPriorities chooser(random_, length_);
    auto result = run(input_seed_, chooser);
    length_ = std::max(length_, chooser.length());
    return result;
  }

  static constexpr std::uint32_t kInputSeeds = 100000;

 private:
  Random random_;
  std::uint64_t schedules_per_input_;
  std::uint64_t drawn_ = 0;
  std::uint32_t input_seed_ = 0;
  int length_ = 0;
};

// Takes each deviation of the script if it is possible at its step, and the usual answer everywhere else.
class Scripted : public Chooser {
 public:
  explicit Scripted(const Schedule& script) : script_(script) {}

  int choose(const Choice& choice, const Answers& answers) override;
  bool is_used_up() const { return followed_ == script_.size(); }

 private:
  const Schedule& script_;
  std::size_t followed_ = 0;
};

// Follows a script, and then notes each way in which the rest of the run could have differed.
class Exploring final : public Scripted {
 public:
  struct Branch {
    Deviation deviation;
    bool forced;  // it takes a preemption or a stale value
  };

  Exploring(const Schedule& script, bool may_force) : Scripted(script), may_force_(may_force) {}

  int choose(const Choice& choice, const Answers& answers) override;

  std::vector<Branch> branches;

 private:
  bool may_force_;
};

}  // namespace contend::checking
