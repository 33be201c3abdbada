#include "postgres/profiled/hold_log.hpp"

#include <algorithm>
#include <numeric>

#include "postgres/profiled/stack_tree.hpp"

namespace contend::postgres {

void HoldLog::add_hold(LockTracker::Hold& hold, const char* activity, Duration from, Duration to) {
  if (from >= to || is_full()) return;
  if (hold.logged && *hold.logged < spans_.size()) {
    Span& last = spans_[*hold.logged];
    if (last.lock == hold.lock && last.activity == activity && last.to == from) {
      last.to = to;
      return;
    }
  }
  hold.logged = spans_.size();
  spans_.push_back({hold.lock, from, to, activity, hold.taken_in, hold.is_shared});
}

void HoldLog::add_wait(LockRef lock, Duration from, Duration to) {
  if (from < to && lock.address != nullptr && !is_full()) spans_.push_back({lock, from, to});
}

std::map<std::string, std::vector<profiler::Holder>> HoldLog::holders() const {
  struct Edge {
    const void* lock;
    Duration time;
    bool begins;
    const Span* span;

    auto operator<=>(const Edge&) const = default;
  };
  std::unordered_set<const void*> awaited;
  for (const Span& span : spans_) {
    if (span.activity == nullptr) awaited.insert(span.lock.address);
  }
  std::vector<Edge> edges;
  for (const Span& span : spans_) {
    if (!awaited.contains(span.lock.address)) continue;
    edges.insert(edges.end(),
                 {{span.lock.address, span.from, true, &span}, {span.lock.address, span.to, false, &span}});
  }
  std::ranges::sort(edges, std::less());

  std::map<std::string_view, std::map<std::tuple<std::string_view, bool, std::string_view>, double>> times;
  std::vector<const Span*> holds;
  std::string_view name;
  int waiters = 0;
  Duration since{};
  for (const auto& [lock, time, begins, span] : edges) {
    if (const auto waited = static_cast<double>(waiters * (time - std::exchange(since, time)).count());
        waited > 0) {
      if (holds.empty()) times[name][{}] += waited;
      for (const Span* hold : holds) {
        times[name][{hold->taken_in != nullptr ? hold->taken_in->lock_user() : "unknown code",
                     hold->is_shared, hold->activity}] += waited / static_cast<double>(holds.size());
      }
    }
    if (span->activity == nullptr) {
      waiters += begins ? 1 : -1;
      name = span->lock.name;
    } else if (begins) {
      holds.push_back(span);
    } else {
      std::erase(holds, span);
    }
  }

  std::map<std::string, std::vector<profiler::Holder>> all;
  for (const auto& [lock, by_holder] : times) {
    double total = 0;
    for (const auto& [holder, time] : by_holder) total += time;
    std::vector<profiler::Holder>& ranked = all[std::string(lock)];
    for (const auto& [holder, time] : by_holder) {
      const auto& [function, is_shared, activity] = holder;
      ranked.push_back({std::string(function), is_shared, std::string(activity), time / total});
    }
    std::ranges::stable_sort(ranked, std::greater(), &profiler::Holder::part);
  }
  return all;
}

}  // namespace contend::postgres
