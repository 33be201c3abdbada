#include "instrument/simulated/hold_tracker.hpp"

#include <algorithm>

#include "machine/machine.hpp"

namespace contend::instrument {

namespace machine = simulated::machine;

// Many locks use seq_cst throughout. A release can then be recognized only from the values and the
// sequence of the accesses.
bool HoldTracker::Hold::is_released_by(const Use& use) const {
  if (use.kind == Use::Kind::load) return false;
  if (use.kind == Use::Kind::store || use.order == std::memory_order_release) return true;
  if (use.order == std::memory_order_acquire) return false;
  const bool undoes_it = use.before - use.after == taken_by.after - taken_by.before;
  return undoes_it || (has_begun && (!is_by_load() || use.kind == Use::Kind::arithmetic));
}

HoldTracker::TaskState& HoldTracker::own() { return tasks_[machine::current_task()]; }

// The holder of a queue lock releases it through its successor's word, or through the queue's tail.
HoldTracker::Hold* HoldTracker::find(LockRef word, const Use& use) {
  std::vector<Hold>& holds = own().holds;
  auto found = std::ranges::find(holds, word, &Hold::lock);
  if (found == holds.end() && use.kind != Use::Kind::load) {
    found = std::ranges::find_if(holds, [&](const Hold& hold) {
      return hold.is_by_load() &&
             (use.kind == Use::Kind::store ? hold.lock.name == word.name : hold.queue == word.address);
    });
  }
  return found == holds.end() ? nullptr : &*found;
}

void HoldTracker::drop(const Hold& hold) {
  if (hold.is_reported) machine::port::observer()->lock_released(hold.lock);
  std::vector<Hold>& holds = own().holds;
  holds.erase(holds.begin() + (&hold - holds.data()));
}

void HoldTracker::note_wait(LockRef word) {
  lock_names_.insert(word.name);
  if (const Hold* hold = find(word, {Use::Kind::load})) drop(*hold);
}

void HoldTracker::note_atomic(LockRef word, CodeAddress code, const Use& use) {
  constexpr std::size_t kMaxHolds = 16;
  const bool loads = use.kind == Use::Kind::load;
  const bool modifies = !loads && use.kind != Use::Kind::store;
  if (modifies && use.before == use.after) return;
  if (const Hold* hold = find(word, use)) {
    if (loads && hold->code != code) return;  // The holder looks at its own lock.
    const bool releases = !loads && (hold->lock != word || hold->is_released_by(use));
    if (releases && hold->has_begun) acquiring_code_.insert(hold->code);
    drop(*hold);
    if (releases) return;
  }
  TaskState& me = own();
  const bool may_acquire =
      loads || (modifies && use.order != std::memory_order_release && use.order != std::memory_order_relaxed);
  if (may_acquire && lock_names_.contains(word.name)) {
    if (me.holds.size() == kMaxHolds) drop(me.holds.front());
    me.holds.push_back({word, code, use, me.last_modified});
  }
  if (modifies) me.last_modified = word.address;
}

void HoldTracker::note_progress(const void* address) {
  for (Hold& hold : own().holds) {
    if (hold.has_begun || hold.lock.address == address) continue;
    hold.has_begun = true;
    hold.is_reported = acquiring_code_.contains(hold.code);
    if (hold.is_reported) machine::port::observer()->lock_acquired(hold.lock);
  }
}

void HoldTracker::end_operation() {
  TaskState& me = own();
  while (!me.holds.empty()) drop(me.holds.back());
  me.last_modified = nullptr;
}

}  // namespace contend::instrument
