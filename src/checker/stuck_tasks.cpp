#include "checker/stuck_tasks.hpp"

#include <map>
#include <utility>

namespace contend::checking {
namespace {

using Events = std::vector<const Event*>;

// A task decides to sleep on what it has read in about this many accesses.
constexpr std::size_t kAccessesBeforeWait = 8;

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
    if (event.changes() || event.kind == Event::Kind::wake || event.kind == Event::Kind::end || is_first)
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
    if ((*event)->task != task || !(*event)->is_atomic() || (*event)->access.address == previous) continue;
    previous = (*event)->access.address;
    words.insert(previous);
    ++accesses;
  }
}

}  // namespace

std::vector<const void*> awaited_words(const Trace& trace, TaskId task) {
  const std::vector<LockRef>& locks = trace.tasks[task].awaited;
  std::vector<const void*> words;
  std::size_t accesses = 0;
  for (auto event = trace.events.rbegin(); event != trace.events.rend() && accesses < 4; ++event) {
    if (event->task != task) continue;
    if (event->kind == Event::Kind::note || (!words.empty() && event->kind == Event::Kind::sleep)) break;
    if (event->kind == Event::Kind::sleep && !locks.empty()) return {locks.back().address};
    if (event->kind == Event::Kind::sleep && event->access.size > 0) return {event->access.address};
    if (!event->is_atomic()) continue;
    if (std::ranges::count(words, event->access.address) == 0) words.push_back(event->access.address);
    ++accesses;
  }
  return words;
}

Relevance relevance_to_stuck_tasks(const Trace& trace, const Events& events, Bits stuck) {
  const Bits causes = stuck & ~latecomers(events, stuck);
  std::set<const void*> awaited;
  std::set<const void*> last_words;
  Bits involved = causes;
  for (TaskId task = 0; task < kMaxTasks; ++task) {
    const bool has_finished = (stuck & only(task)) == 0;
    if (has_finished && !trace.tasks[task].held.empty()) involved |= only(task);
    if ((causes & only(task)) == 0) continue;
    for (const void* word : awaited_words(trace, task)) awaited.insert(word);
    add_last_words(last_words, events, task);
  }

  Relevance relevance;
  Bits present = 0;
  std::map<std::pair<TaskId, const void*>, const Event*> previous;
  for (const Event* event : events) {
    present |= only(event->task);
    if (!event->is_atomic() || (stuck & ~causes & only(event->task)) != 0) continue;
    const bool is_awaited = awaited.contains(event->access.address);
    const bool interferes =
        (present & causes) != 0 && event->changes() && last_words.contains(event->access.address);
    if (is_awaited || interferes) involved |= only(event->task);
    if (!is_awaited) continue;
    const Event* before = std::exchange(previous[{event->task, event->access.address}], event);
    const bool repeats =
        before != nullptr && before->kind == event->kind && before->seen == event->seen && !event->changes();
    if (!repeats) relevance.decisive.insert(event);
  }
  relevance.bystanders = present & ~involved;
  return relevance;
}

}  // namespace contend::checking
