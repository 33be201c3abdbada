#include "result/result.hpp"

#include <algorithm>
#include <set>

namespace contend {

void keep_shared(Choices& shared, const Choices& other) {
  std::erase_if(shared, [&](const auto& entry) {
    const auto found = other.find(entry.first);
    return found == other.end() || found->second != entry.second;
  });
}

const Run* Point::first_unsteady() const {
  const auto run = std::ranges::find(runs, std::optional(false), &Run::steady);
  return run == runs.end() ? nullptr : &*run;
}

const Run* Point::first_failure() const {
  const auto failed =
      std::find_if(runs.begin(), runs.end(), [](const Run& run) { return !run.failure.empty(); });
  return failed == runs.end() ? nullptr : &*failed;
}

std::vector<int> Result::client_counts() const {
  std::set<int> counts;
  for (const Point& point : points) counts.insert(point.clients);
  return {counts.begin(), counts.end()};
}

const Point* Result::find(const std::string& column, int clients) const {
  const auto found = std::find_if(points.begin(), points.end(), [&](const Point& point) {
    return point.clients == clients && point.column == column;
  });
  return found == points.end() ? nullptr : &*found;
}

std::string Result::baseline_of(const std::string& column) const {
  if (const auto stated = baselines.find(column); stated != baselines.end()) {
    return stated->second == column ? "" : stated->second;
  }
  const bool is_a_baseline = std::any_of(baselines.begin(), baselines.end(),
                                         [&](const auto& entry) { return entry.second == column; });
  return is_a_baseline || columns.empty() || columns.front() == column ? "" : columns.front();
}

void Result::add_note(const std::string& note) {
  if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
}

PointIndex::PointIndex(const Result& result) {
  for (const Point& point : result.points) points_[{point.clients, point.column}] = &point;
}

const Point* PointIndex::find(const std::string& column, int clients) const {
  const auto found = points_.find({clients, column});
  return found == points_.end() ? nullptr : found->second;
}

}  // namespace contend
