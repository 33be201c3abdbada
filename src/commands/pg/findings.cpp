#include "commands/pg/findings.hpp"

#include <algorithm>
#include <functional>

namespace contend::postgres {
namespace {

// Each event's share of all samples, the commonest first.
Json wait_shares(const Point& point) {
  std::map<std::string, double> counts;
  double total = 0;
  for (const Run& run : point.runs) {
    const Json samples = run.extra.value("wait_samples", Json::object());
    for (const auto& [name, count] : samples.items()) {
      if (!run.tps || !count.is_number()) continue;
      counts[name] += count.get<double>();
      total += count.get<double>();
    }
  }
  std::vector<std::pair<std::string, double>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  Json shares = Json::object();
  for (const auto& [name, count] : ranked) shares[name] = count / total;
  return shares;
}

}  // namespace

void add_findings(Result& result) {
  for (Point& point : result.points) point.extra["wait_events"] = wait_shares(point);
  add_control(result);
  add_idle_costs(result);
}

// Its own notes are those that it would write again; any others, such as an earlier merge's, stay.
void remove_findings(Result& result) {
  std::vector<std::string> notes = result.notes();
  result.extra.erase("notes");
  add_findings(result);
  for (const std::string& own : result.notes()) std::erase(notes, own);
  for (Point& point : result.points) point.extra.erase("wait_events");
  for (const char* key : {"control", "idle_cost", "notes"}) result.extra.erase(key);
  for (const std::string& note : notes) result.add_note(note);
}

}  // namespace contend::postgres
