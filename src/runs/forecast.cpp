#include "runs/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace contend {

void Forecast::expect(int clients, std::size_t runs) { rows_[clients].runs += runs; }

void Forecast::record(int clients, std::size_t runs, double seconds) {
  Row& row = rows_.at(clients);
  row.timed_runs += runs;
  row.seconds += seconds;
  seconds_of_run_[clients] = row.seconds / static_cast<double>(row.timed_runs);
}

// The cost levels off once the simulated CPUs are busy or the budget is spent, as a logarithm does.
double Forecast::seconds_of_run(int clients) const {
  const auto above = seconds_of_run_.lower_bound(clients);
  if (above == seconds_of_run_.begin()) return above->second;
  const auto below = std::prev(above);
  if (above == seconds_of_run_.end()) return below->second;
  const double fewest = below->first;
  return std::lerp(below->second, above->second,
                   std::log(clients / fewest) / std::log(above->first / fewest));
}

std::optional<double> Forecast::seconds_left(int jobs, double elapsed) const {
  if (seconds_of_run_.empty() || (grows_with_clients_ && !seconds_of_run_.contains(rows_.rbegin()->first)))
    return std::nullopt;
  double spent = 0;
  double to_come = 0;
  for (const auto& [clients, row] : rows_) {
    spent += row.seconds;
    to_come += seconds_of_run(clients) * static_cast<double>(row.runs - row.timed_runs);
  }
  // The time that no timed run accounts for has gone into the runs that are under way.
  return std::max((spent + to_come) / jobs - elapsed, to_come / jobs / 2);
}

}  // namespace contend
