// The ways of choosing a schedule: at random, from a script, and one after another.
#pragma once

#include <algorithm>

#include "machine/checking/schedule.hpp"
#include "support/random.hpp"

namespace contend::checking {

// PCT (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010): tasks get random priorities, the highest one
// that can run does, and at a few random points that one drops below the others. So a task can stand still at
// one step for as long as the rest need, which uniformly random switching almost never allows. The task that
// drops is the one about to run, so a task can also be held back before its first step, or as it wakes up.
//
// In half of the schedules, a task that is in a long step may drop too. That causes contention without using
// up the change points, which are then left for narrow race windows. In a quarter of the schedules, a change
// point is delayed until the next lock release: most steps of a protocol end with one, and there are far
// fewer releases than steps.
//
// A long plot needs more: a producer that runs alone only finds its queue full, and a few change points do
// not get an index to wrap. So in half of their schedules the tasks also take turns between operations.
class RandomPriorities final : public Chooser {
 public:
  // `length` is a guess at the number of choices of who runs. With 0 no priority changes.
  RandomPriorities(Random& random, int length, bool is_long_plot = false);

  int choose(const Choice& choice, const Answers& answers) override;
  int length() const { return choices_; }

 private:
  TaskId who_runs(const Choice& choice, const Answers& answers);
  TaskId highest(Bits tasks) const;

  Random& random_;
  std::array<int, kMaxTasks> priorities_;
  Bits prioritized_ = 0;
  int length_;
  int choices_ = 0;
  int changes_left_;
  int changes_due_ = 0;
  int floor_ = 0;
  int drop_range_;  // a task that drops gets a priority below this, or with 0 the lowest of all
  bool between_locks_;
  bool gives_up_;
  unsigned stale_eighths_;
  unsigned long_step_eighths_;
  unsigned unusual_eighths_;
  unsigned operations_in_turn_ = 0;  // on average; 0 if the tasks take no turns
};

// Draws random schedules of random plots. The first schedule of each input seed measures the length of a run,
// which the following schedules need to place their change points.
class Sampler {
 public:
  // The number of seeds of each size; see CaseExecutor::input_sizes.
  static constexpr std::uint32_t kInputSeeds = 100000;

  Sampler(Random random, std::uint64_t schedules_per_input, std::uint32_t size = 0, int expected_choices = 0)
      : random_(random),
        schedules_per_input_(schedules_per_input),
        size_(size),
        expected_choices_(expected_choices) {}

  // Draws the next input seed and chooser, and returns the result of run(input_seed, chooser).
  template <class Run>
  auto next(Run run) {
    if (schedules_left_-- == 0) {
      schedules_left_ = schedules_per_input_ - 1;
      input_seed_ = size_ * kInputSeeds + static_cast<std::uint32_t>(random_.below(kInputSeeds));
      length_ = expected_choices_;
    }
    RandomPriorities chooser(random_, length_, size_ > 0);
    auto result = run(input_seed_, chooser);
    length_ = std::max(length_, chooser.length());
    return result;
  }

 private:
  Random random_;
  std::uint64_t schedules_per_input_;
  std::uint32_t size_;
  int expected_choices_;
  std::uint64_t schedules_left_ = 0;
  std::uint32_t input_seed_ = 0;
  int length_ = 0;
};

// Takes each deviation of the script if it is possible at its step, and the usual answer everywhere else.
class Scripted : public Chooser {
 public:
  explicit Scripted(Schedule script = {});

  int choose(const Choice& choice, const Answers& answers) override;
  bool is_used_up() const { return followed_ == script_.size(); }

 private:
  Schedule script_;  // sorted by choice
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
