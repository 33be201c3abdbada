#include "postgres/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace contend::postgres {
namespace {

constexpr std::size_t kWaitsShown = 3;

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

std::string commonest_waits(const Point& point) {
  std::vector<std::string> waits;
  const Json shares = wait_shares(point);
  for (const auto& [name, share] : shares.items()) {
    const double percent = share.get<double>() * 100;
    if (waits.size() < kWaitsShown && percent >= 0.5)
      waits.push_back(fmt::format("{} {:.0f}%", name, percent));
  }
  return fmt::format("{}", fmt::join(waits, ", "));
}

}  // namespace

void add_findings(Result& result) {
  for (Point& point : result.points) point.extra["wait_events"] = wait_shares(point);
  add_control(result);
  add_idle_costs(result);
}

TextTable cost_table(const Result& result) {
  TextTable table{
      .title = "Costs per transaction, and what the backends were doing",
      .headings = {"clients", "column", "server µs", "pgbench µs", "misses", "WAL bytes", "wait events"}};
  for (const Point& point : result.points) {
    if (!point.tps) continue;
    const auto cell = [&](const char* name, int decimals) {
      const auto found = point.details.per_transaction.find(name);
      const bool known = found != point.details.per_transaction.end() && found->second;
      return known ? fmt::format("{:.{}f}", *found->second, decimals) : "n/a";
    };
    table.rows.push_back({std::to_string(point.clients), point.column, cell("server_cpu_us", 1),
                          cell("client_cpu_us", 1), cell("buffer_misses", 2), cell("wal_bytes", 0),
                          commonest_waits(point)});
  }
  return table;
}

}  // namespace contend::postgres
