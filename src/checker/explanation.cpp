#include "checker/explanation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "checker/abridgment.hpp"
#include "checker/stuck_tasks.hpp"

namespace contend::checking {
namespace {

using EventKind = Event::Kind;

class Explanation {
 public:
  Explanation(const Scheduler& scheduler, const Trace& trace, const Outcome& outcome, TraceNames& names)
      : scheduler_(scheduler), trace_(trace), events_(trace.events), outcome_(outcome), names_(names) {
    if (is_race()) {
      const Race& race = scheduler.race();
      cause_ = last_event([&](const Event& event) {
        return event.task == race.earlier.task && event.access.code == race.earlier.code &&
               event.writes() == race.earlier.writes && event.access.overlaps({race.address, 1}) &&
               (event.is_atomic() || event.is_plain());
      });
    } else if (is_use_after_free()) {
      cause_ = last_event([&](const Event& event) {
        return event.kind == EventKind::free && event.access.overlaps(events_.back().access);
      });
    }
    for (TaskId task = 0; task < kMaxTasks; ++task) {
      const Event* last = (scheduler.unfinished() & only(task)) != 0 ? last_of(task) : nullptr;
      if (last != nullptr && last->kind != EventKind::end) unfinished_ |= only(task);
    }
  }

  std::string message() const {
    if (!is_race() && !is_use_after_free()) return outcome_.message;
    const Event& last = events_.back();
    if (!is_race()) {
      return fmt::format("use after free: {} accesses {} at {}{}", task_name(last.task),
                         names_.place(last.access.address), line_of(last),
                         cause_ == nullptr ? ""
                                           : fmt::format(", which {} freed at {}", task_name(cause_->task),
                                                         line_of(*cause_)));
    }
    const auto name = [](bool atomic, bool writes) {
      return std::string(atomic ? "atomic " : "") + (writes ? "write" : "read");
    };
    const Accessor& earlier = scheduler_.race().earlier;
    return fmt::format("nothing orders {}'s {} at {} and {}'s {} at {} of {}", task_name(earlier.task),
                       name(earlier.is_atomic, earlier.writes),
                       cause_ != nullptr ? line_of(*cause_) : names_.line_of(earlier.code),
                       task_name(last.task),
                       last.kind == EventKind::free ? "freeing" : name(last.is_atomic(), last.writes()),
                       line_of(last), names_.place(scheduler_.race().address));
  }

  std::vector<CheckFinding::TaskSummary> tasks() const {
    std::vector<CheckFinding::TaskSummary> tasks;
    for (TaskId task = 0; task < kMaxTasks; ++task) {
      if ((scheduler_.started() & only(task)) == 0) continue;
      CheckFinding::TaskSummary& summary =
          tasks.emplace_back(CheckFinding::TaskSummary{task_name(task), "", state_of(task)});
      names_.describe(task, summary);
      if (names_.knows_locks() || !is_stuck() || (unfinished_ & only(task)) == 0) continue;
      std::vector<std::string> words;
      for (const void* word : awaited_words(trace_, task)) words.push_back(names_.place(word));
      summary.awaits = fmt::format("{}", fmt::join(words, " or "));
    }
    return tasks;
  }

  // If the usual shortening is not enough, the beginning of the run is left out, but for its marked steps.
  std::vector<CheckFinding::Step> steps(bool whole) const {
    constexpr std::size_t kMaxSteps = 55;
    const std::vector<const Event*> events = worth_telling(whole);
    Relevance relevance;
    if (!whole && outcome_.verdict == Verdict::deadlock)
      relevance = relevance_to_stuck_tasks(trace_, events, unfinished_);
    if (!names_.knows_locks()) relevance.bystanders = 0;
    std::vector<CheckFinding::Step> steps;
    for (const std::size_t kept : {1000, 300, 150, 100, 70, 50, 35}) {
      steps = abridge(lines_of(events, whole ? events.size() : kept, relevance), whole);
      if (whole || steps.size() <= kMaxSteps) break;
    }
    for (TaskId task = 0; task < kMaxTasks; ++task) {
      if ((relevance.bystanders & only(task)) != 0)
        steps.push_back({task_name(task), "", "-- plays no part, so its steps are left out"});
    }
    return steps;
  }

 private:
  template <class Matches>
  const Event* last_event(Matches matches) const {
    const auto found = std::find_if(events_.rbegin(), events_.rend(), matches);
    return found == events_.rend() ? nullptr : &*found;
  }
  const Event* last_of(TaskId task) const {
    return last_event([&](const Event& event) { return event.task == task; });
  }

  bool is_race() const { return outcome_.verdict == Verdict::race; }
  bool is_stuck() const {
    return outcome_.verdict == Verdict::deadlock || outcome_.verdict == Verdict::livelock;
  }
  bool is_use_after_free() const {
    return !events_.empty() && events_.back().kind == EventKind::failure && events_.back().access.size > 0;
  }
  bool is_cause(const Event& event) const {
    return &event == cause_ || (is_race() && &event == &events_.back());
  }
  bool is_marked(const Event& event) const { return is_cause(event) || event.mark != Event::Mark::none; }

  std::string line_of(const Event& event) const {
    return event.access.code != nullptr ? names_.line_of(event.caller) : "";
  }

  std::string state_of(TaskId task) const {
    const Event* last = last_of(task);
    if (last == nullptr && (scheduler_.unfinished() & only(task)) != 0) return "not started";
    if (last == nullptr || (unfinished_ & only(task)) == 0) return "finished";
    std::string text = last->kind == EventKind::sleep        ? "asleep"
                       : !trace_.tasks[task].awaited.empty() ? "waiting"
                       : is_stuck()                          ? "spinning"
                                                             : "running";
    const Event* located =
        last_event([&](const Event& event) { return event.task == task && event.access.code != nullptr; });
    if (located != nullptr) text += " at " + line_of(*located);
    const char* separator = " in ";
    for (const char* scope : trace_.tasks[task].scopes)
      text += std::exchange(separator, " > ") + std::string(scope);
    return text;
  }

  // A stuck run repeats itself until it is stopped, so most of its end is left out.
  std::span<const Event> until_it_repeats() const {
    if (!is_stuck()) return events_;
    const bool is_deadlock = outcome_.verdict == Verdict::deadlock;
    const Event* news = last_event([&](const Event& event) {
      return event.kind == EventKind::note || event.kind == EventKind::end ||
             (is_deadlock &&
              (event.changes() || event.kind == EventKind::wake || event.kind == EventKind::sleep));
    });
    const std::size_t length = (news == nullptr ? 0 : news - events_.data() + 1) + (is_deadlock ? 12 : 96);
    return events_.first(std::min(length, events_.size()));
  }

  // Only a short trace of a user's code shows its plain accesses, and not those to a task's own stack.
  std::vector<const Event*> worth_telling(bool whole) const {
    constexpr int kShortTrace = 32;
    const auto is_shared = [&](const Event& event) {
      return !event.is_plain() || scheduler_.stack_owner(event.access.address) != event.task;
    };
    const std::span<const Event> told = until_it_repeats();
    const bool has_room = !names_.knows_locks() && std::ranges::count_if(told, is_shared) <= kShortTrace;
    std::vector<const Event*> events;
    for (const Event& event : told) {
      const bool is_detail = event.is_plain() || event.kind == EventKind::allocate;
      if (whole || !is_detail || is_marked(event) || (has_room && is_shared(event))) events.push_back(&event);
    }
    return events;
  }

  std::vector<TraceLine> lines_of(const std::vector<const Event*>& events, std::size_t kept,
                                  const Relevance& relevance) const {
    constexpr std::size_t kMaxEarlyLines = 16;
    std::vector<TraceLine> lines;
    std::size_t left = events.size();
    std::size_t skipped = 0;
    for (const Event* event : events) {
      const bool is_early = left-- > kept;
      if ((relevance.bystanders & only(event->task)) != 0) continue;
      if (is_early && !is_cause(*event) && (!is_marked(*event) || lines.size() >= kMaxEarlyLines)) {
        ++skipped;
        continue;
      }
      if (skipped > 0) {
        lines.push_back({{"*", "", fmt::format("... {} steps of all tasks", std::exchange(skipped, 0))},
                         TraceLine::Kind::decisive});
      }
      const char* mark = !is_cause(*event) ? "" : is_race() ? "  <- RACE" : "  <- FREED";
      lines.push_back({{task_name(event->task), line_of(*event), action_of(*event) + mark_of(*event) + mark,
                        event->scope != nullptr ? event->scope : ""},
                       event->kind == EventKind::note  ? TraceLine::Kind::note
                       : event->kind == EventKind::end ? TraceLine::Kind::end
                       : is_marked(*event) || relevance.decisive.contains(event)
                           ? TraceLine::Kind::decisive
                           : TraceLine::Kind::ordinary});
    }
    return lines;
  }

  std::string value(Word word, std::size_t size) const {
    const auto low = static_cast<std::uint64_t>(word);
    if (size == 16) return fmt::format("{{{}, {}}}", value(low, 8), value(word >> 64, 8));
    const auto as_int = static_cast<std::int32_t>(low);
    if (size == 4) return value_text(as_int > -0x10000 ? as_int : low);
    return names_.pointer(low).value_or(value_text(low));
  }

  std::string mark_of(const Event& event) const {
    if (event.mark == Event::Mark::spurious) return "  <- SPURIOUS";
    if (event.mark != Event::Mark::stale && event.mark != Event::Mark::reordered) return "";
    const std::string newest = value(event.newest, event.access.size);
    if (event.mark == Event::Mark::reordered)
      return fmt::format("  <- OVERTAKEN, the later store of {} is ordered before that value", newest);
    if (event.writes()) return "  <- STALE, it is ordered before the store of " + newest;
    return event.seen == event.newest ? "  <- STALE, from an older store of this value"
                                      : "  <- STALE, it is " + newest + " by now";
  }

  std::string action_of(const Event& event) const {
    const std::size_t size = event.access.size;
    const std::string where = event.access.address != nullptr ? names_.place(event.access.address) : "";
    const std::string order = event.text.empty() ? "" : " (" + event.text + ")";
    const auto seen = [&] { return value(event.seen, size); };
    switch (event.kind) {
      case EventKind::load:
      case EventKind::failed_cas:
        return fmt::format("{} {} = {}{}", event.kind == EventKind::load ? "load" : "CAS fails on", where,
                           seen(), order);
      case EventKind::modify:
        if (!event.changes()) return fmt::format("rmw {} stays {}{}", where, seen(), order);
        [[fallthrough]];
      case EventKind::store:
        return fmt::format("{} {} {} -> {}{}", event.kind == EventKind::store ? "store" : "rmw", where,
                           seen(), value(event.stored, size), order);
      case EventKind::read:
      case EventKind::write:
        return (event.writes() ? "write " : "read ") + (size > 8 ? fmt::format("{} bytes of ", size) : "") +
               where;
      case EventKind::fence:
        return "fence" + order;
      case EventKind::note:
      case EventKind::end:
        return "-- " + event.text;
      case EventKind::failure:
        return "FAILS: " + (size == 0 ? event.text : "accesses " + where + ", which has been freed");
      default:
        if (where.empty()) return event.text;
        const bool has_value = event.kind == EventKind::sleep || event.mark == Event::Mark::reordered;
        return fmt::format("{} {}{}", event.text, where, has_value ? " = " + seen() : "");
    }
  }

  const Scheduler& scheduler_;
  const Trace& trace_;
  std::span<const Event> events_;
  const Outcome& outcome_;
  TraceNames& names_;
  const Event* cause_ = nullptr;  // the earlier access of a race, or the free of a use after free
  Bits unfinished_ = 0;           // the tasks that have started and have more to do
};

}  // namespace

CheckFinding explain_finding(const Scheduler& scheduler, const Trace& trace, const Outcome& outcome,
                             TraceNames& names, bool whole) {
  const Explanation explanation(scheduler, trace, outcome, names);
  // The steps come first, so that the heap blocks are numbered in their order.
  CheckFinding finding{.steps = explanation.steps(whole)};
  finding.message = explanation.message();
  finding.tasks = explanation.tasks();
  return finding;
}

}  // namespace contend::checking
