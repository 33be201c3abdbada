#include "checker/explanation.hpp"

#include <algorithm>

#include "checker/abridgment.hpp"
#include "checker/search.hpp"
#include "checker/stuck_tasks.hpp"

namespace contend::checking {
namespace {

std::string order_text(const Event& event) {
  constexpr std::array kOrders{"relaxed", "acquire", "release", "full"};
  return event.weakened ? "WEAKENED" : kOrders[static_cast<std::size_t>(event.order)];
}

bool is_plain(const Event& event) {
  return event.kind == Event::Kind::read || event.kind == Event::Kind::write;
}
bool is_stale(const Event& event) { return event.kind == Event::Kind::load && event.after != event.before; }

bool changes_something(const Event& event) {
  const bool writes = event.kind == Event::Kind::store || event.kind == Event::Kind::swap;
  return (writes && event.after != event.before) || event.kind == Event::Kind::post ||
         event.kind == Event::Kind::end;
}

class Explanation {
 public:
  Explanation(ScenarioExecutor& executor, const Trace& trace, const Outcome& outcome)
      : machine_(executor.machine()), harness_(executor.harness()), trace_(trace), outcome_(outcome) {
    if (outcome.verdict == Verdict::race) rival_ = find_rival();
  }

  std::string message() const {
    if (rival_ == nullptr) return outcome_.message;
    const auto access = [&](const Event& event) {
      return fmt::format("{}'s {} at {}", task_name(event.task),
                         event.kind == Event::Kind::read ? "read" : "write", source_of(event.site));
    };
    const Event& last = trace_.events.back();
    return fmt::format("nothing orders {} and {} of {}", access(*rival_), access(last), place(last.address));
  }

  std::vector<CheckFinding::TaskSummary> tasks() const {
    std::vector<CheckFinding::TaskSummary> tasks;
    for (TaskId task = 0; task < harness_.task_count; ++task) {
      const TaskTrace& doing = trace_.tasks[task];
      CheckFinding::TaskSummary& told = tasks.emplace_back(
          CheckFinding::TaskSummary{task_name(task), harness_.roles[task].role, state_of(task)});
      for (const LockRef lock : doing.held) told.holds.push_back(lock_name(lock) + mode_text(task, lock));
      for (const Backend::Pin& pin : harness_.roles[task].backend->pins)
        told.holds.push_back(fmt::format("a pin on buffer {}", index_of(pin.buffer)));
      if (!doing.awaited.empty())
        told.awaits = lock_name(doing.awaited.back()) + holders_text(doing.awaited.back());
    }
    return tasks;
  }

  std::vector<CheckFinding::Step> steps(bool whole) const {
    const std::vector<const Event*> events = worth_telling(whole);
    const Relevance relevance = whole ? Relevance{} : relevance_of(events);
    std::vector<TraceLine> lines;
    for (const Event* event : events) {
      if ((relevance.bystanders & only(event->task)) == 0)
        lines.push_back({line_of(*event),
                         relevance.decisive.contains(event) ? TraceLine::Kind::decisive : kind_of(*event)});
    }
    std::vector<CheckFinding::Step> steps = abridge(lines, whole);
    for (TaskId task = 0; task < harness_.task_count; ++task) {
      if ((relevance.bystanders & only(task)) != 0)
        steps.push_back({task_name(task), "", "-- plays no part, so its steps are left out"});
    }
    return steps;
  }

 private:
  static constexpr std::size_t kEndlessShown = 24;

  const Event* find_rival() const {
    const Event& last = trace_.events.back();
    const auto begin = [](const Event& event) { return static_cast<const std::byte*>(event.address); };
    const auto found = std::find_if(trace_.events.rbegin(), trace_.events.rend(), [&](const Event& event) {
      return event.task == outcome_.rival && is_plain(event) &&
             (event.kind == Event::Kind::write || last.kind == Event::Kind::write) &&
             begin(event) < begin(last) + last.size && begin(last) < begin(event) + event.size;
    });
    return &*found;
  }

  std::string place(const void* address) const { return machine_.arena().describe(address); }

  std::string lock_name(LockRef lock) const {
    if (machine_.arena().region_of(lock.address) == nullptr) return lock.name;
    const std::string where = place(lock.address);
    if (where.starts_with(lock.name)) return where.substr(0, where.find('.'));
    return fmt::format("{} of {}", lock.name, where.substr(0, where.find('.', where.find(']') + 1)));
  }

  // Returns an empty string for a spinlock, which has no mode.
  std::string mode_text(TaskId task, LockRef lock) const {
    for (const Backend::HeldLock& held : harness_.roles[task].backend->locks) {
      if (held.lock == lock && held.lock.name == lock.name)
        return held.mode == Mode::shared ? " (shared)" : " (exclusive)";
    }
    return {};
  }

  std::string holders_text(LockRef lock) const {
    std::string text;
    for (TaskId task = 0; task < harness_.task_count; ++task) {
      const std::vector<LockRef>& held = trace_.tasks[task].held;
      const auto same = [&](LockRef other) {
        return other == lock && std::string_view(other.name) == lock.name;
      };
      if (std::any_of(held.begin(), held.end(), same))
        text += (text.empty() ? ", held by " : " and ") + task_name(task);
    }
    return text;
  }

  std::string state_of(TaskId task) const {
    if (machine_.has_finished(task)) return "finished";
    const auto last = std::find_if(trace_.events.rbegin(), trace_.events.rend(),
                                   [&](const Event& event) { return event.task == task; });
    if (last == trace_.events.rend()) return "not started";
    const char* doing = last->kind == Event::Kind::sleep      ? "asleep"
                        : !trace_.tasks[task].awaited.empty() ? "waiting"
                                                              : "running";
    std::string text = fmt::format("{} at {}", doing, source_of(machine_.last_site(task)));
    const char* separator = " in ";
    for (const char* scope : trace_.tasks[task].scopes)
      text += std::exchange(separator, " > ") + std::string(scope);
    return text;
  }

  // A deadlocked or livelocked run repeats itself until it is stopped, so most of its end is left out.
  std::size_t told_length() const {
    const std::vector<Event>& events = trace_.events;
    const auto after_last = [&](auto matches) {
      return static_cast<std::size_t>(std::find_if(events.rbegin(), events.rend(), matches).base() -
                                      events.begin());
    };
    if (outcome_.verdict == Verdict::deadlock) {
      const auto is_news = [](const Event& event) {
        return changes_something(event) || event.kind == Event::Kind::sleep;
      };
      return std::min(events.size(), after_last(is_news) + kEndlessShown / 4);
    }
    if (outcome_.verdict != Verdict::livelock) return events.size();
    const auto is_news = [](const Event& event) {
      return event.kind == Event::Kind::note || event.kind == Event::Kind::end;
    };
    return std::min(events.size(), after_last(is_news) + 4 * kEndlessShown);
  }

  bool is_racing(const Event& event) const {
    return rival_ != nullptr && (&event == rival_ || &event == &trace_.events.back());
  }

  std::vector<const Event*> worth_telling(bool whole) const {
    std::vector<const Event*> events;
    for (const Event& event : std::span(trace_.events).first(told_length())) {
      if (whole || !is_plain(event) || is_racing(event)) events.push_back(&event);
    }
    return events;
  }

  Relevance relevance_of(const std::vector<const Event*>& events) const {
    if (outcome_.verdict != Verdict::deadlock) return {};
    Bits stuck = 0;
    for (TaskId task = 0; task < harness_.task_count; ++task)
      stuck |= machine_.has_finished(task) ? 0 : only(task);
    return relevance_to_stuck_tasks(trace_, events, stuck);
  }

  TraceLine::Kind kind_of(const Event& event) const {
    if (event.kind == Event::Kind::note) return TraceLine::Kind::note;
    if (event.kind == Event::Kind::end) return TraceLine::Kind::end;
    return is_racing(event) || is_stale(event) ? TraceLine::Kind::decisive : TraceLine::Kind::ordinary;
  }

  CheckFinding::Step line_of(const Event& event) const {
    return {task_name(event.task), event.site.line() == 0 ? "" : source_of(event.site),
            action_of(event) + (is_racing(event) ? "  <- RACE" : ""),
            event.scope != nullptr ? event.scope : ""};
  }

  std::string action_of(const Event& event) const {
    using Kind = Event::Kind;
    const std::string where = event.address != nullptr ? place(event.address) : "";
    const std::string extent = event.size > 1 ? fmt::format("{} bytes of {}", event.size, where) : where;
    const std::string before = value_text(event.before);
    const std::string after = value_text(event.after);
    switch (event.kind) {
      case Kind::load:
        return fmt::format("load {} = {} ({}){}", where, after, order_text(event),
                           is_stale(event) ? "  <- STALE, it is " + before + " by now" : "");
      case Kind::store:
        return fmt::format("store {} {} -> {} ({})", where, before, after, order_text(event));
      case Kind::swap:
        return fmt::format("rmw {} {}", where, before == after ? "stays " + after : before + " -> " + after);
      case Kind::fence:
        return fmt::format("fence ({})", order_text(event));
      case Kind::read:
        return "read " + extent;
      case Kind::write:
        return "write " + extent;
      case Kind::spin:
        return "spins on " + where;
      case Kind::yield:
        return "backs off";
      case Kind::sleep:
        return "falls asleep";
      case Kind::wake:
        return "takes a post";
      case Kind::post:
        return "posts " + task_name(event.after);
      case Kind::note:
        return "-- " + event.text;
      case Kind::failure:
        return "FAILS: " + event.text;
      case Kind::end:
        break;
    }
    return "-- finishes";
  }

  CheckingMachine& machine_;
  const Harness& harness_;
  const Trace& trace_;
  const Outcome& outcome_;
  const Event* rival_ = nullptr;
};

}  // namespace

CheckFinding explain_finding(ScenarioExecutor& executor, const Trace& trace, const Outcome& outcome,
                             bool whole) {
  const Explanation explanation(executor, trace, outcome);
  return {.message = explanation.message(), .tasks = explanation.tasks(), .steps = explanation.steps(whole)};
}

}  // namespace contend::checking
