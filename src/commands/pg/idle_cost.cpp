// What an idle connection adds to a transaction.
#include <fmt/format.h>

#include <functional>

#include "commands/pg/findings.hpp"
#include "commands/pg/setup.hpp"
#include "result/statistics.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend::postgres {
namespace {

using Nanoseconds = std::function<std::optional<double>(const Run&)>;

// A least-squares line through each repeat, whose slices lie close together in time, and then the robust mean
// of their slopes.
std::optional<Mean> idle_slope(const std::vector<const Point*>& series, const Nanoseconds& cost) {
  std::map<int, std::vector<std::pair<double, double>>> repeats;
  for (const Point* point : series) {
    const auto idle = static_cast<double>(parse_integer("idle", point->settings.at("idle"), 0, kMostIdle));
    for (const Run& run : point->runs) {
      const std::optional<double> nanoseconds = run.tps > 0.0 ? cost(run) : std::nullopt;
      if (nanoseconds) repeats[run.repeat].emplace_back(idle, *nanoseconds);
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
  result.add_note(
      fmt::format("{} with {}: an idle connection adds {} to a transaction, and {} of server CPU.", name,
                  counted(clients, "client"), text(*time), text(*cpu)));
}

}  // namespace

void add_idle_costs(Result& result) {
  std::map<std::pair<int, std::string>, std::vector<const Point*>> all;
  for (const Point& point : result.points) {
    if (point.settings.contains("idle")) all[{point.clients, without_idle(point)}].push_back(&point);
  }
  if (result.extra.contains("idle_cost")) result.extra["idle_cost"].clear();  // of a resumed file
  for (const auto& entry : all) add_idle_cost(result, entry.second);
}

}  // namespace contend::postgres
