#include "checker/subject_explanation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "checker/abridgment.hpp"

namespace contend::checking {
namespace {

using SubjectKind = SubjectEvent::Kind;

const char* order_name(std::memory_order order) {
  return std::array{
      "relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"}[static_cast<std::size_t>(order)];
}

bool is_atomic_access(const SubjectEvent& event) { return event.kind <= SubjectKind::failed_cas; }
bool is_plain_access(const SubjectEvent& event) {
  return event.kind == SubjectKind::read || event.kind == SubjectKind::write;
}

bool covers(const SubjectEvent& event, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(event.access.address) <
         event.access.size;
}

class SubjectExplanation {
 public:
  SubjectExplanation(const SubjectExecutor& executor, SubjectPlaces& places, const SubjectTrace& trace,
                     const Outcome& outcome)
      : machine_(executor.machine()),
        plot_(executor.plot()),
        race_(executor.machine().ending().race),
        places_(places),
        trace_(trace),
        outcome_(outcome) {
    if (race_) {
      cause_ = last_event([&](const SubjectEvent& event) {
        return event.task == race_->earlier.task && event.access.code == race_->earlier.code &&
               covers(event, race_->address) && event.kind <= SubjectKind::write;
      });
    } else if (is_use_after_free()) {
      cause_ = last_event([&](const SubjectEvent& event) {
        return event.kind == SubjectKind::free && covers(event, trace.back().access.address);
      });
    }
    if (!is_stuck()) return;
    for (TaskId task = 0; task < std::ssize(plot_.operations); ++task) add_awaited_words(task);
  }

  std::string message() const {
    if (!race_ && !is_use_after_free()) return outcome_.message;
    const SubjectEvent& last = trace_.back();
    if (!race_) {
      const std::string freeing = cause_ == nullptr
                                      ? ""
                                      : fmt::format(", which {} freed at {}", task_name(cause_->task),
                                                    places_.line_of(cause_->access.code));
      return fmt::format("use after free: {} accesses {} at {}{}", task_name(last.task),
                         places_.place(last.access.address), places_.line_of(last.access.code), freeing);
    }
    const auto name = [](bool atomic, bool writes) {
      return std::string(atomic ? "atomic " : "") + (writes ? "write" : "read");
    };
    const RaceDetector::Accessor& earlier = race_->earlier;
    const bool writes = last.kind == SubjectKind::write || last.kind == SubjectKind::store ||
                        last.kind == SubjectKind::modify;
    return fmt::format("nothing orders {}'s {} at {} and {}'s {} at {} of {}", task_name(earlier.task),
                       name(earlier.is_atomic, earlier.writes), places_.line_of(earlier.code),
                       task_name(last.task),
                       last.kind == SubjectKind::free ? "freeing" : name(is_atomic_access(last), writes),
                       places_.line_of(last.access.code), places_.place(race_->address));
  }

  std::vector<CheckFinding::TaskSummary> tasks() const {
    std::vector<CheckFinding::TaskSummary> tasks;
    for (TaskId task = 0; task < std::ssize(plot_.operations); ++task) {
      CheckFinding::TaskSummary& told = tasks.emplace_back(
          CheckFinding::TaskSummary{task_name(task), fmt::format("client {}", task), state_of(task)});
      std::vector<std::string> words;
      for (const void* word : awaited_[task]) words.push_back(places_.place(word));
      told.awaits = fmt::format("{}", fmt::join(words, " or "));
    }
    return tasks;
  }

  std::vector<CheckFinding::Step> steps(bool whole) const {
    std::vector<TraceLine> lines;
    constexpr int kShortTrace = 32;  // A trace this short also shows its non-atomic accesses.
    const bool has_room = std::ranges::count_if(told_events(), [&](const SubjectEvent& event) {
                            return !is_local(event);
                          }) <= kShortTrace;
    const SubjectEvent* previous = nullptr;
    for (const SubjectEvent& event : told_events()) {
      const SubjectEvent* before = std::exchange(previous, &event);
      if (event.kind == SubjectKind::spin && before != nullptr && before->kind == SubjectKind::spin &&
          before->task == event.task && before->access.address == event.access.address)
        continue;
      const bool is_detail = is_plain_access(event) || event.kind == SubjectKind::allocate;
      if (whole || !is_detail || is_marked(event) || (has_room && !is_local(event)))
        lines.push_back({line_of(event), kind_of(event)});
    }
    return abridge(lines, whole);
  }

 private:
  template <class Matches>
  const SubjectEvent* last_event(Matches matches) const {
    const auto found = std::find_if(trace_.rbegin(), trace_.rend(), matches);
    return found == trace_.rend() ? nullptr : &*found;
  }

  bool is_stuck() const {
    return outcome_.verdict == Verdict::deadlock || outcome_.verdict == Verdict::livelock;
  }
  bool is_use_after_free() const {
    return !trace_.empty() && trace_.back().kind == SubjectKind::failure &&
           trace_.back().access.address != nullptr;
  }
  bool is_marked(const SubjectEvent& event) const {
    return &event == cause_ || (race_ && &event == &trace_.back());
  }

  bool is_local(const SubjectEvent& event) const {
    const std::span<const std::byte> stack = machine_.stack_of(event.task);
    return is_plain_access(event) && reinterpret_cast<std::uintptr_t>(event.access.address) -
                                             reinterpret_cast<std::uintptr_t>(stack.data()) <
                                         stack.size();
  }

  const SubjectEvent* last_of(TaskId task) const {
    return last_event([&](const SubjectEvent& event) { return event.task == task; });
  }

  bool is_between_operations(TaskId task) const {
    const SubjectEvent* last = last_of(task);
    return last == nullptr || last->kind == SubjectKind::end || last->kind == SubjectKind::share_done;
  }

  // The word that the task sleeps on, or those that it has been spinning on since it last began or woke.
  void add_awaited_words(TaskId task) {
    constexpr std::size_t kMaxWords = 4;
    if (is_between_operations(task)) return;
    std::vector<const void*>& words = awaited_[task];
    for (auto event = trace_.rbegin(); event != trace_.rend() && words.size() < kMaxWords; ++event) {
      if (event->task != task) continue;
      const bool waits = event->kind == SubjectKind::spin || event->kind == SubjectKind::sleep;
      if (waits && std::ranges::count(words, event->access.address) == 0)
        words.push_back(event->access.address);
      if (event->kind == SubjectKind::sleep || event->kind == SubjectKind::operation ||
          (!words.empty() && event->waits == 0))
        break;
    }
  }

  std::string state_of(TaskId task) const {
    const SubjectEvent* last = last_of(task);
    if (last == nullptr) return "not started";
    if (is_between_operations(task)) return "finished";
    const SubjectEvent* located = last_event(
        [&](const SubjectEvent& event) { return event.task == task && event.access.code != nullptr; });
    const char* doing = last->kind == SubjectKind::sleep ? "asleep" : is_stuck() ? "spinning" : "running";
    return located == nullptr ? doing : fmt::format("{} at {}", doing, places_.line_of(located->access.code));
  }

  // A stuck run repeats itself, so only the first few repetitions are shown.
  std::span<const SubjectEvent> told_events() const {
    constexpr int kWaitsShown = 6;
    if (!is_stuck()) return trace_;
    const bool is_deadlock = outcome_.verdict == Verdict::deadlock;
    const SubjectEvent* last = last_event([&](const SubjectEvent& event) {
      const bool changes = (event.kind == SubjectKind::store || event.kind == SubjectKind::modify) &&
                           event.before != event.after;
      return event.waits < kWaitsShown || (is_deadlock && changes);
    });
    return {trace_.data(), last == nullptr ? 0 : static_cast<std::size_t>(last - trace_.data()) + 1};
  }

  TraceLine::Kind kind_of(const SubjectEvent& event) const {
    if (event.kind == SubjectKind::operation) return TraceLine::Kind::note;
    if (event.kind == SubjectKind::end) return TraceLine::Kind::end;
    const auto awaits_it = [&](const std::vector<const void*>& words) {
      return std::ranges::count(words, event.access.address) > 0;
    };
    const bool is_awaited = event.kind != SubjectKind::spin && outcome_.verdict == Verdict::deadlock &&
                            std::ranges::any_of(awaited_, awaits_it);
    const bool stands_out =
        is_marked(event) || event.is_stale || event.is_spurious || event.kind == SubjectKind::timeout;
    return is_awaited || stands_out ? TraceLine::Kind::decisive : TraceLine::Kind::ordinary;
  }

  CheckFinding::Step line_of(const SubjectEvent& event) const {
    const char* mark = !is_marked(event) ? "" : race_ ? "  <- RACE" : "  <- FREED";
    return {task_name(event.task), places_.line_of(event.access.code), action_of(event) + mark};
  }

  static std::string woken_tasks(Bits tasks) {
    std::vector<std::string> names;
    for (TaskId task = 0; task < kMaxClients; ++task) {
      if ((tasks & only(task)) != 0) names.push_back(task_name(task));
    }
    return names.empty() ? "nobody" : fmt::format("{}", fmt::join(names, " and "));
  }

  std::string action_of(const SubjectEvent& event) const {
    const std::string where = event.access.address != nullptr ? places_.place(event.access.address) : "";
    const std::string before = places_.value(event.before, event.access.size);
    const std::string after = places_.value(event.after, event.access.size);
    const char* order = order_name(event.order);
    const std::string stale = !event.is_stale   ? ""
                              : before == after ? "  <- STALE, from an older store of this value"
                                                : "  <- STALE, it is " + before + " by now";
    const std::string extent =
        event.access.size > 8 ? fmt::format("{} bytes of {}", event.access.size, where) : where;
    switch (event.kind) {
      case SubjectKind::load:
        return fmt::format("load {} = {} ({}){}", where, after, order, stale);
      case SubjectKind::store:
        if (event.is_stale)
          return fmt::format("store {} = {} ({})  <- OVERTAKEN, it stays {}", where, after, order, before);
        return fmt::format("store {} {} -> {} ({})", where, before, after, order);
      case SubjectKind::modify:
        return fmt::format("rmw {} {} ({})", where,
                           before == after ? "stays " + after : before + " -> " + after, order);
      case SubjectKind::failed_cas:
        return fmt::format("CAS fails on {} = {} ({}){}{}", where, after, order, stale,
                           event.is_spurious ? "  <- SPURIOUS" : "");
      case SubjectKind::fence:
        return fmt::format("fence ({})", order);
      case SubjectKind::read:
        return "read " + extent;
      case SubjectKind::write:
        return "write " + extent;
      case SubjectKind::allocate:
        return "allocates " + where;
      case SubjectKind::free:
        return "frees " + where;
      case SubjectKind::spin:
        return "spins on " + where;
      case SubjectKind::spin_on:
        return "spins on for a while, and no other task runs";
      case SubjectKind::yield:
        return "backs off";
      case SubjectKind::sleep:
        return fmt::format("falls asleep on {} = {}{}", where, after, stale);
      case SubjectKind::wake:
        return fmt::format("wakes {} on {}", woken_tasks(static_cast<Bits>(event.after)), where);
      case SubjectKind::woken:
        return event.is_spurious ? "wakes up  <- SPURIOUS" : "wakes up";
      case SubjectKind::timeout:
        return "times out";
      case SubjectKind::operation:
        return fmt::format("-- operation {}{}", after,
                           event.after > static_cast<unsigned>(plot_.operations[event.task])
                               ? ", added because others wait"
                               : "");
      case SubjectKind::failure:
        return "FAILS: " +
               (where.empty() ? outcome_.message : "accesses " + where + ", which has been freed");
      case SubjectKind::share_done:
        return "-- has no more to do";
      case SubjectKind::end:
        break;
    }
    return "-- finishes";
  }

  const SubjectMachine& machine_;
  const SubjectPlot& plot_;
  const std::optional<RaceDetector::Race>& race_;
  SubjectPlaces& places_;
  const SubjectTrace& trace_;
  const Outcome& outcome_;
  // The earlier access of a race, or the free of a use after free.
  const SubjectEvent* cause_ = nullptr;
  std::array<std::vector<const void*>, kMaxClients> awaited_;
};

}  // namespace

CheckFinding explain_subject_finding(const SubjectExecutor& executor, SubjectPlaces& places,
                                     const SubjectTrace& trace, const Outcome& outcome, bool whole) {
  const SubjectExplanation explanation(executor, places, trace, outcome);
  // The steps come first, so that the heap blocks are numbered in their order.
  CheckFinding finding{.steps = explanation.steps(whole)};
  finding.message = explanation.message();
  finding.tasks = explanation.tasks();
  return finding;
}

}  // namespace contend::checking
