// The ways of choosing a schedule: at random, from a script, and one after another.
#pragma once

#include <array>

#include "machine/checking/schedule.hpp"
#include "support/random.hpp"

namespace contend::checking {

// PCT (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010): tasks get random priorities, the highest one
// that can run does, and at a few random points the running task drops below the others. So a task can stand
// still at one step for as long as the rest need, which uniformly random switching almost never allows.
class RandomPriorities final : public Chooser {
 public:
  // `length` is a guess at the number of choices of who runs. With 0 no priority changes.
  RandomPriorities(Random& random, int length);

  int choose(const Choice& choice, const Answers& answers) override;
  int length() const { return choices_; }

 private:
  static constexpr int kMostChanges = 16;

  TaskId highest(const Choice& choice, const Answers& answers);

  Random& random_;
  std::array<int, kMostTasks> priorities_{};
  std::array<int, kMostChanges> change_points_{};  // the next one last
  int changes_ = 0;
  int choices_ = 0;
  int floor_ = 0;
  bool drops_to_floor_;
  std::uint64_t stale_eighths_;
  bool gives_up_;
};

// Follows the deviations that are possible when their time comes, and otherwise the usual course.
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
