#include "postgres/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "results/statistics.hpp"

namespace contend::postgres {
namespace {

constexpr std::size_t kWaitsShown = 3;

bool is_control(const Point& point) { return point.variants.contains("role"); }

std::string with_clients(int clients) {
  return fmt::format("with {} client{}", clients, clients == 1 ? "" : "s");
}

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

std::optional<Ratio> ratio_to_baseline(const Result& result, const Point& point) {
  const Point* baseline = result.find(result.baseline_of(point.column), point.clients);
  const std::optional<Ratio> ratio = baseline != nullptr ? ratio_of(point, *baseline, true) : std::nullopt;
  return ratio && ratio->interval ? ratio : std::nullopt;
}

// Two servers of one build differ for as long as they run, by where their memory happens to lie, and no
// number of slices averages that out. The floor at a client count is as far as a control's interval reaches
// from 1 there, and at least the largest difference that a control showed anywhere.
std::map<int, double> control_floors(const Result& result) {
  std::map<int, double> floors;
  double largest = 0;
  for (const Point& point : result.points) {
    const std::optional<Ratio> ratio = is_control(point) ? ratio_to_baseline(result, point) : std::nullopt;
    if (!ratio) continue;
    floors[point.clients] =
        std::max({floors[point.clients], ratio->interval->high - 1, 1 - ratio->interval->low});
    largest = std::max(largest, std::abs(ratio->value - 1));
  }
  for (auto& entry : floors) entry.second = std::max(entry.second, largest);
  return floors;
}

void add_control(Result& result) {
  const std::map<int, double> floors = control_floors(result);
  if (floors.empty()) return;
  Json control = {{"floors", Json::array()}, {"beyond", Json::array()}};
  std::vector<std::string> floor_texts;
  for (const auto& [clients, floor] : floors) {
    control["floors"].push_back({{"clients", clients}, {"floor", floor}});
    floor_texts.push_back(fmt::format("{:.1f}% {}", floor * 100, with_clients(clients)));
  }
  std::map<std::string, std::vector<int>> beyond;
  for (const Point& point : result.points) {
    const std::optional<Ratio> ratio = ratio_to_baseline(result, point);
    const auto floor = floors.find(point.clients);
    if (!ratio || floor == floors.end()) continue;
    if (ratio->interval->low <= 1 + floor->second && ratio->interval->high >= 1 - floor->second) continue;
    control["beyond"].push_back(
        {{"column", point.column}, {"clients", point.clients}, {"ratio", ratio->value}});
    beyond[point.column].push_back(point.clients);
  }
  result.extra["control"] = control;
  result.add_note(fmt::format("The control's floor, within which a build may differ from itself: {}.",
                              fmt::join(floor_texts, ", ")));
  if (beyond.empty()) result.add_note("No difference is beyond the floor.");
  for (const auto& [column, clients] : beyond) {
    result.add_note(fmt::format("Beyond the floor: {} (clients: {}).", column, fmt::join(clients, ", ")));
  }
}

using Nanoseconds = std::function<std::optional<double>(const Run&)>;

// A least-squares line through each repeat, whose slices lie close together in time, and then the robust mean
// of their slopes.
std::optional<Mean> idle_slope(const std::vector<const Point*>& series, const Nanoseconds& cost) {
  std::map<int, std::vector<std::pair<double, double>>> repeats;
  for (const Point* point : series) {
    for (const Run& run : point->runs) {
      const std::optional<double> nanoseconds = run.tps > 0.0 ? cost(run) : std::nullopt;
      if (nanoseconds) repeats[run.repeat].emplace_back(std::stod(point->settings.at("idle")), *nanoseconds);
    }
  }
  std::vector<double> slopes;
  for (const auto& entry : repeats) {
    const auto& samples = entry.second;
    double middle = 0;
    for (const auto& [idle, nanoseconds] : samples) middle += idle / static_cast<double>(samples.size());
    double products = 0;
    double squares = 0;
    for (const auto& [idle, nanoseconds] : samples) {
      products += (idle - middle) * nanoseconds;
      squares += (idle - middle) * (idle - middle);
    }
    if (samples.size() == series.size() && squares > 0) slopes.push_back(products / squares);
  }
  return robust_mean(slopes);
}

// "old idle=500 scale=1" is "old scale=1".
std::string without_idle(const Point& point) {
  const std::string part = " idle=" + point.settings.at("idle");
  std::string name = point.column;
  if (const std::size_t at = name.rfind(part); at != std::string::npos) name.erase(at, part.size());
  return name;
}

void add_idle_cost(Result& result, const std::vector<const Point*>& series) {
  const int clients = series.front()->clients;
  const auto time = idle_slope(series, [&](const Run& run) { return clients * 1e9 / *run.tps; });
  const auto cpu = idle_slope(series, [](const Run& run) -> std::optional<double> {
    const auto found = run.details.per_transaction.find("server_cpu_us");
    if (found == run.details.per_transaction.end() || !found->second) return {};
    return *found->second * 1000;
  });
  if (!time || !cpu) return;
  const std::string name = without_idle(*series.front());
  const auto json = [](const Mean& mean) {
    return Json{{"slope", mean.value}, {"ci", {mean.interval.low, mean.interval.high}}};
  };
  const auto text = [](const Mean& mean) {
    return fmt::format("{:.2f} ns [{:.2f}, {:.2f}]", mean.value, mean.interval.low, mean.interval.high);
  };
  result.extra["idle_cost"].push_back(
      {{"series", name}, {"clients", clients}, {"latency_ns", json(*time)}, {"server_cpu_ns", json(*cpu)}});
  result.add_note(fmt::format("{} {}: an idle connection adds {} to a transaction, and {} of server CPU.",
                              name, with_clients(clients), text(*time), text(*cpu)));
}

void add_idle_costs(Result& result) {
  std::map<std::pair<int, std::string>, std::vector<const Point*>> all;
  for (const Point& point : result.points) {
    if (point.settings.contains("idle")) all[{point.clients, without_idle(point)}].push_back(&point);
  }
  for (const auto& entry : all) add_idle_cost(result, entry.second);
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
