#include "checker/choosers.hpp"

namespace contend::checking {
namespace {

// Every task begins with a priority between this and twice this.
constexpr int kHighPriority = 1 << 29;

}  // namespace

RandomPriorities::RandomPriorities(Random& random, int length, bool is_long_plot)
    : random_(random), length_(length) {
  static constexpr std::array kChanges{1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 6, 8, 11, 16, 48};
  static constexpr std::array kDropRanges{0, 0, 0, 0, 1, 1, 1, 2};
  static constexpr std::array kEighths{0U, 1U, 4U, 7U};
  std::uint64_t bits = random.next();
  const auto below = [&](std::uint64_t bound) { return std::exchange(bits, bits / bound) % bound; };
  changes_left_ = std::min(kChanges[below(kChanges.size())], length);
  drop_range_ = kDropRanges[below(kDropRanges.size())] * kHighPriority;
  between_locks_ = below(4) == 0;
  gives_up_ = below(32) == 0;
  stale_eighths_ = kEighths[below(4)];
  long_step_eighths_ = kEighths[below(4)] & ~1U;
  unusual_eighths_ = kEighths[below(4)];
  if (is_long_plot) operations_in_turn_ = std::array{0, 0, 0, 0, 1, 3, 12, 100}[below(8)];
}

TaskId RandomPriorities::highest(Bits tasks) const {
  TaskId best = std::countr_zero(tasks);
  while ((tasks &= tasks - 1) != 0) {
    const TaskId task = std::countr_zero(tasks);
    best = priorities_[task] > priorities_[best] ? task : best;
  }
  return best;
}

TaskId RandomPriorities::who_runs(const Choice& choice, const Answers& answers) {
  for (Bits fresh = answers.possible & ~prioritized_; fresh != 0; fresh &= fresh - 1)
    priorities_[std::countr_zero(fresh)] = kHighPriority + static_cast<int>(random_.below(kHighPriority));
  prioritized_ |= answers.possible;
  const bool ends_turn =
      operations_in_turn_ > 0 && answers.unlocked && random_.below(operations_in_turn_) == 0;
  if (answers.yielding || ends_turn || (answers.in_long_step && random_.below(8) < long_step_eighths_))
    priorities_[choice.task] = --floor_;
  // Selection sampling puts the change points at uniformly random choices.
  const int choices_left = length_ - choices_++;
  if (changes_left_ > 0 && static_cast<int>(random_.below(choices_left)) < changes_left_) {
    --changes_left_;
    ++changes_due_;
  }
  if (changes_due_ > 0 && (answers.unlocked || !between_locks_)) {
    --changes_due_;
    priorities_[highest(answers.possible)] =
        drop_range_ == 0 ? --floor_ : static_cast<int>(random_.below(drop_range_));
  }
  return highest(answers.possible);
}

int RandomPriorities::choose(const Choice& choice, const Answers& answers) {
  if (choice.kind == Choice::Kind::who_runs) return who_runs(choice, answers);
  if (choice.kind == Choice::Kind::give_up) return gives_up_ && random_.below(2) == 0 ? 1 : 0;
  if (choice.kind == Choice::Kind::unusual) return random_.below(8) < unusual_eighths_ ? 1 : 0;
  if (random_.below(8) >= stale_eighths_) return answers.usual;
  Bits ages = answers.possible & ~only(answers.usual);
  for (std::uint64_t skipped = random_.below(std::popcount(ages)); skipped > 0; --skipped) ages &= ages - 1;
  return std::countr_zero(ages);
}

Scripted::Scripted(Schedule script) : script_(std::move(script)) {
  std::ranges::sort(script_, {}, &Deviation::choice);
}

int Scripted::choose(const Choice& choice, const Answers& answers) {
  const auto found = std::ranges::lower_bound(script_, choice, {}, &Deviation::choice);
  if (found == script_.end() || found->choice != choice || (answers.possible & only(found->answer)) == 0)
    return answers.usual;
  ++followed_;
  return found->answer;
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
