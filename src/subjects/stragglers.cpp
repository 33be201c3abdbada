#include "subjects/stragglers.hpp"

#include <algorithm>

namespace contend::subjects {
namespace {

constexpr Duration kPoll = 1ms;
constexpr int kPenaltyForBlocking = 8;
constexpr int kMaxPenalty = 100;  // a client with this much gives up, so that a deadlock ends as a stall
constexpr int kMaxOperationsInATurn = 4096;

}  // namespace

void Stragglers::help(const Helper& me) {
  leave(me);
  int penalty = turns_ > 0 ? kPenaltyForBlocking : 0;
  int operations = 1;
  for (bool succeeded = false; succeeded || await_turn(me, penalty);) {
    const int turn = ++turns_;
    const int stuck = inside_;
    last_move_ = me.now();
    for (int left = operations; left > 0 && turns_ == turn && enter(); --left) {
      me.operate();
      leave(me);
    }
    const bool has_blocked = turns_ != turn;
    me.sleep(kPoll);
    succeeded = !has_blocked && inside_ < stuck;
    penalty = succeeded ? 0 : penalty + (has_blocked ? kPenaltyForBlocking : 1);
    operations =
        std::clamp(has_blocked ? 1 : (succeeded ? operations / 2 : operations * 2), 1, kMaxOperationsInATurn);
  }
}

// False once nobody needs help. A client with a penalty waits longer, so that in the end an operation that is
// merely slow is not taken for a blocked one.
bool Stragglers::await_turn(const Helper& me, int penalty) {
  const std::pair rank(penalty, me.index);
  if (const std::lock_guard lock(mutex_); penalty < kMaxPenalty) waiting_.insert(rank);
  for (; inside_ > 0; me.sleep(kPoll)) {
    const Duration now = me.now();
    const std::lock_guard lock(mutex_);
    if (waiting_.empty() || *waiting_.begin() != rank || now - last_move_.load() < (2 + penalty) * kPoll)
      continue;
    waiting_.erase(rank);
    last_move_ = now;
    return true;
  }
  return false;
}

// Once nobody is inside, the others leave, and so nobody may start again.
bool Stragglers::enter() {
  int others = inside_;
  while (others > 0 && !inside_.compare_exchange_weak(others, others + 1)) {
  }
  return others > 0;
}

void Stragglers::leave(const Helper& me) {
  last_move_ = me.now();
  --inside_;
}

}  // namespace contend::subjects
