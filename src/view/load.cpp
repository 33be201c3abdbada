#include "view/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "result/findings.hpp"
#include "result/statistics.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

const std::string* rate_text(const Result& result, const Point& point) {
  for (const Choices* settings : {&point.settings, &result.settings}) {
    if (const auto found = settings->find("rate"); found != settings->end()) return &found->second;
  }
  return nullptr;
}

std::string without(std::string text, const std::string& part) {
  const std::size_t at = text.rfind(part);
  return at == std::string::npos ? text : text.erase(at, part.size());
}

}  // namespace

// The number of arrivals has a standard deviation of its square root. Three of those are allowed, and 1% for
// the edges of the window.
bool holds_rate(double rate, double tps, std::uint64_t transactions) {
  const double arrivals = static_cast<double>(transactions) * rate / tps;
  return transactions == 0 ? tps >= 0.99 * rate : tps >= rate * (0.99 - 3 / std::sqrt(arrivals));
}

std::vector<LoadSeries> load_series(const Result& result) {
  std::vector<LoadSeries> all;
  std::map<std::pair<std::string, int>, std::size_t> places;
  for (const Point& point : result.points) {
    const std::string* text = rate_text(result, point);
    const double rate = text != nullptr ? std::strtod(text->c_str(), nullptr) : 0;
    if (!(rate >= 1 && rate <= kMaxThroughput) || !(point.tps > 0.0)) continue;
    const std::string name = without(point.column, " rate=" + *text);
    const auto [place, is_new] = places.try_emplace({name, point.clients}, all.size());
    if (is_new) all.push_back({name, point.clients, {}});
    std::uint64_t transactions = 0;
    for (const Run& run : point.runs) transactions += run.transactions;
    // A median or a best of the runs is less exact than their sum would be, so one run's count is taken.
    transactions /= std::max<std::size_t>(point.runs.size(), 1);
    const bool is_held = holds_rate(rate, *point.tps, transactions) && !is_overloaded(point, rate);
    all[place->second].loads.push_back({rate, &point, is_held});
  }
  for (LoadSeries& series : all) std::ranges::sort(series.loads, {}, &LoadSeries::Load::rate);
  return all;
}

TextTable load_table(const Result& result) {
  TextTable table{.title = std::string("Latency by load, in milliseconds from when a transaction was due") +
                           (result.is_simulated() ? " (simulated)" : ""),
                  .headings = {"clients", "column", "rate", "achieved", "mean", "p50", "p90", "p99", "p999",
                               "rate held"}};
  for (const LoadSeries& series : load_series(result)) {
    for (const LoadSeries::Load& load : series.loads) {
      std::vector<std::string>& row = table.rows.emplace_back(
          std::vector{std::to_string(series.clients), series.name, fmt::format("{:.0f}", load.rate),
                      fmt::format("{:.0f}", *load.point->tps)});
      for (const char* name : {"mean", "p50", "p90", "p99", "p999"}) {
        const std::optional<double> value = metric(load.point->details.latency_ms, name);
        row.push_back(value ? fmt::format("{:.3f}", *value) : "n/a");
      }
      row.emplace_back(load.is_held ? "yes" : "no");
    }
  }
  return table;
}

std::vector<std::string> notes_on_rates(const Result& result) {
  std::vector<std::string> notes;
  for (const LoadSeries& series : load_series(result)) {
    const auto missed = std::ranges::find(series.loads, false, &LoadSeries::Load::is_held);
    if (missed == series.loads.end()) continue;
    notes.push_back(fmt::format("{} cannot hold a rate of {:.0f} with {}: it reaches {:.0f} a second.",
                                series.name, missed->rate, counted(series.clients, "client"),
                                *missed->point->tps));
  }
  constexpr std::size_t kMaxNamed = 4;
  if (notes.size() > kMaxNamed) notes.resize(kMaxNamed);
  if (!notes.empty())
    notes.emplace_back(
        "Where a rate is not held, the backlog and the latency grow for as long as the run lasts.");
  return notes;
}

}  // namespace contend
