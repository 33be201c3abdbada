#include "checker/stuck_tasks.hpp"

#include <map>
#include <utility>

namespace contend::checking {
namespace {

using Events = std::vector<const Event*>;

// A task decides to sleep on what it has read in about this many accesses.
constexpr std::size_t kAccessesBeforeWait = 8;

bool writes(const Event& event) {
  return (event.kind == Event::Kind::store || event.kind == Event::Kind::swap) && event.after != event.before;
}

bool is_atomic(const Event& event) {
  return event.kind == Event::Kind::load || event.kind == Event::Kind::store ||
         event.kind == Event::Kind::swap;
}

// The word that the task spins on, or the lock that it sleeps on. Null if there is none.
const void* awaited_word(const Trace& trace, const Events& events, TaskId task) {
  const std::vector<LockRef>& locks = trace.tasks[task].awaited;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    if ((*event)->task != task) continue;
    if ((*event)->kind == Event::Kind::sleep && !locks.empty()) return locks.back().address;
    if (is_atomic(**event)) return (*event)->address;
  }
  return nullptr;
}

// The stuck tasks that only queue behind a fault: when they began, another was already stuck for good, and no
// other task did anything more.
Bits latecomers(const Events& events, Bits stuck) {
  Bits late = 0;
  Bits later_tasks = 0;
  std::array<std::size_t, kMaxTasks> first{};
  for (std::size_t i = events.size(); i-- > 0;) first[events[i]->task] = i;
  Bits started = 0;
  for (const Event* event : events) started |= only(event->task);
  for (std::size_t i = events.size(); i-- > 0;) {
    const Event& event = *events[i];
    const bool is_first = first[event.task] == i;
    if (writes(event) || event.kind == Event::Kind::post || event.kind == Event::Kind::end || is_first)
      later_tasks |= only(event.task);
    if (is_first) started &= ~only(event.task);
    const bool divides = (later_tasks & started) == 0 && (later_tasks & ~stuck) == 0;
    if (is_first && divides && (started & stuck) != 0) late = later_tasks;
  }
  return late;
}

// The words that the task accessed just before it began to wait.
void add_last_words(std::set<const void*>& words, const Events& events, TaskId task) {
  std::size_t accesses = 0;
  const void* previous = nullptr;
  for (auto event = events.rbegin(); event != events.rend() && accesses < kAccessesBeforeWait; ++event) {
    if ((*event)->task != task || !is_atomic(**event) || (*event)->address == previous) continue;
    previous = (*event)->address;
    words.insert(previous);
    ++accesses;
  }
}

}  // namespace

Relevance relevance_to_stuck_tasks(const Trace& trace, const Events& events, Bits stuck) {
  const Bits causes = stuck & ~latecomers(events, stuck);
  std::set<const void*> awaited;
  std::set<const void*> last_words;
  Bits involved = causes;
  for (TaskId task = 0; task < kMaxTasks; ++task) {
    const bool has_finished = (stuck & only(task)) == 0;
    if (has_finished && !trace.tasks[task].held.empty()) involved |= only(task);
    if ((causes & only(task)) == 0) continue;
    awaited.insert(awaited_word(trace, events, task));
    add_last_words(last_words, events, task);
  }

  Relevance relevance;
  Bits present = 0;
  std::map<std::pair<TaskId, const void*>, const Event*> previous;
  for (const Event* event : events) {
    present |= only(event->task);
    if (!is_atomic(*event) || (stuck & ~causes & only(event->task)) != 0) continue;
    const bool is_awaited = awaited.contains(event->address);
    const bool interferes = (present & causes) != 0 && writes(*event) && last_words.contains(event->address);
    if (is_awaited || interferes) involved |= only(event->task);
    if (!is_awaited) continue;
    const Event* before = std::exchange(previous[{event->task, event->address}], event);
    const bool repeats = before != nullptr && before->kind == event->kind &&
                         before->before == event->before && before->after == event->after && !writes(*event);
    if (!repeats) relevance.decisive.insert(event);
  }
  relevance.bystanders = present & ~involved;
  return relevance;
}

}  // namespace contend::checking
