#include "checker/choosers.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

namespace contend::checking {

RandomPriorities::RandomPriorities(Random& random, int length)
    : random_(random),
      drops_to_floor_(random.below(2) == 0),
      between_locks_(random.below(3) == 0),
      stale_eighths_(std::array{0, 1, 4, 7}[random.below(4)]),
      long_step_eighths_(std::array{0, 0, 4, 7}[random.below(4)]),
      gives_up_(random.below(32) == 0) {
  std::iota(priorities_.begin(), priorities_.end(), kMaxChanges + 1);
  random.shuffle(priorities_);
  constexpr std::array kChanges{1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 11, kMaxChanges};
  if (length > 0) changes_ = kChanges[random.below(kChanges.size())];
  const auto end = change_points_.begin() + changes_;
  std::generate(change_points_.begin(), end, [&] { return static_cast<int>(random.below(length)); });
  std::make_heap(change_points_.begin(), end, std::greater());
  std::sort_heap(change_points_.begin(), end, std::greater());
}

TaskId RandomPriorities::highest(const Choice& choice, const Answers& answers) {
  int& own = priorities_[choice.task];
  if (changes_ > 0 && change_points_[changes_ - 1] <= choices_ && (answers.unlocked || !between_locks_)) {
    --changes_;
    own = drops_to_floor_ ? --floor_ : static_cast<int>(random_.below(kMaxChanges));
  }
  if (answers.yielding || (answers.in_long_step && random_.below(8) < long_step_eighths_)) own = --floor_;
  ++choices_;
  TaskId best = answers.usual;
  for (Bits left = answers.possible; left != 0; left &= left - 1) {
    if (const TaskId task = std::countr_zero(left); priorities_[task] > priorities_[best]) best = task;
  }
  return best;
}

int RandomPriorities::choose(const Choice& choice, const Answers& answers) {
  if (choice.kind == Choice::Kind::who_runs) return highest(choice, answers);
  if (choice.kind == Choice::Kind::give_up) return gives_up_ && random_.below(2) == 0 ? 1 : 0;
  if (choice.kind == Choice::Kind::unusual) {
    if (!unusual_eighths_) unusual_eighths_ = std::array{0, 1, 4, 7}[random_.below(4)];
    return random_.below(8) < *unusual_eighths_ ? 1 : 0;
  }
  if (random_.below(8) >= stale_eighths_) return answers.usual;
  Bits ages = answers.possible & ~only(answers.usual);
  for (std::uint64_t skipped = random_.below(std::popcount(ages)); skipped > 0; --skipped) ages &= ages - 1;
  return std::countr_zero(ages);
}

int Scripted::choose(const Choice& choice, const Answers& answers) {
  for (const Deviation& deviation : script_) {
    if (deviation.choice != choice || (answers.possible & only(deviation.answer)) == 0) continue;
    ++followed_;
    return deviation.answer;
  }
  return answers.usual;
}

// The search does not branch on whether a spin gives up, because every pause of every spin would be a branch.
int Exploring::choose(const Choice& choice, const Answers& answers) {
  if (!is_used_up()) return Scripted::choose(choice, answers);
  if (choice.kind == Choice::Kind::give_up) return answers.usual;
  const Bits others = (may_force_ ? answers.possible : answers.unforced) & ~only(answers.usual);
  for (Bits left = others; left != 0; left &= left - 1) {
    const int answer = std::countr_zero(left);
    branches.push_back({{choice, answer}, (answers.unforced & only(answer)) == 0});
  }
  return answers.usual;
}

}  // namespace contend::checking
