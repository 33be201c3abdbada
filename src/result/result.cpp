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

bool Result::is_simulated() const {
  return origin == "simulated" || (extra.contains("simulated") && extra["simulated"] == true);
}

bool Result::is_interleaved() const {
  return origin == "native" || origin == "simulated" || origin == "postgres";
}

std::string Result::hardware() const {
  const Json host = extra.value("host", Json());
  std::string text;
  for (const char* key : {"cpu", "topology"}) {
    if (!host.contains(key)) continue;
    text.append(text.empty() ? "" : " ") +=
        host[key].is_string() ? host[key].get<std::string>() : host[key].dump();
  }
  return text;
}

std::vector<std::string> Result::notes() const {
  std::vector<std::string> texts;
  if (!extra.contains("notes")) return texts;
  for (const Json& note : extra["notes"]) {
    if (note.is_string()) texts.push_back(note.get<std::string>());
  }
  return texts;
}

void Result::add_note(const std::string& note) {
  std::vector<std::string> texts = notes();
  if (std::find(texts.begin(), texts.end(), note) == texts.end()) texts.push_back(note);
  extra["notes"] = texts;
}

PointIndex::PointIndex(const Result& result) {
  for (const Point& point : result.points) points_[{point.clients, point.column}] = &point;
}

const Point* PointIndex::find(const std::string& column, int clients) const {
  const auto found = points_.find({clients, column});
  return found == points_.end() ? nullptr : found->second;
}

}  // namespace contend
