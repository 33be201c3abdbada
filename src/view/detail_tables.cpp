// The metrics of a result other than throughput.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "view/result_tables.hpp"
#include "view/wording.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxDetailsShown = 100;

struct ShownGroup {
  DetailGroup group;
  std::string title;
  std::vector<std::string> names;
};

std::vector<std::string> metric_names(const Result& result, const DetailGroup& group) {
  std::set<std::string> seen;
  for (const Point& point : result.points) {
    for (const auto& entry : point.details.*group.metrics) seen.insert(entry.first);
  }
  std::vector<std::string> names(seen.begin(), seen.end());
  std::stable_partition(names.begin(), names.end(), [](const std::string& name) { return name != "max"; });
  names.resize(std::min(names.size(), kMaxDetailsShown));
  return names;
}

std::vector<ShownGroup> shown_groups(const Result& result, bool all) {
  static const Choices titles{{"latency_ms", "Latency in milliseconds"},
                              {"per_transaction", "Counts per transaction"},
                              {"statistics", "Statistics"},
                              {"counters", "Counters per transaction"}};
  std::vector<ShownGroup> shown;
  for (const DetailGroup& group : kDetailGroups) {
    const auto title = titles.find(std::string(group.name));
    if (title == titles.end() || !(all || group.metrics == &Details::counters)) continue;
    std::vector<std::string> names = metric_names(result, group);
    if (!names.empty()) shown.push_back({group, title->second, std::move(names)});
  }
  return shown;
}

// Four significant digits, or the whole part if that is longer.
std::string format_detail(double value) {
  return std::abs(value) >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

TextTable detail_table(const Result& result, const ShownGroup& shown) {
  TextTable table{.title = shown.title + (result.is_simulated() ? " (simulated)" : ""),
                  .headings = {"clients", "column"}};
  table.headings.insert(table.headings.end(), shown.names.begin(), shown.names.end());
  const PointIndex index(result);
  bool unmeasured = false;
  double coverage = 1;
  for (const int clients : result.client_counts()) {
    for (const std::string& column : result.columns) {
      const Point* point = index.find(column, clients);
      if (point == nullptr || (point->details.*shown.group.metrics).empty()) continue;
      auto& row = table.rows.emplace_back(std::vector{std::to_string(clients), column});
      for (const std::string& name : shown.names) {
        const std::optional<double> value = metric(point->details.*shown.group.metrics, name);
        row.push_back(value ? format_detail(*value) : "n/a");
        unmeasured = unmeasured || !value;
        if (value && shown.group.metrics == &Details::counters) {
          coverage = std::min(coverage, metric(point->details.counter_coverage, name).value_or(1));
        }
      }
    }
  }
  if (unmeasured) table.footnotes.emplace_back("n/a: could not be measured.");
  if (coverage < 0.995) {
    table.footnotes.push_back(fmt::format(
        "Counts that cover only part of the clients' time are scaled up; the smallest part is {:.0f}%.",
        coverage * 100));
  }
  return table;
}

}  // namespace

std::vector<TextTable> detail_tables(const Result& result, bool all) {
  std::vector<TextTable> tables;
  for (const ShownGroup& shown : shown_groups(result, all)) tables.push_back(detail_table(result, shown));
  return tables;
}

void append_detail_columns(TextTable& table, const Result& result, bool all) {
  const PointIndex index(result);
  const std::vector<int> clients = result.client_counts();
  for (const ShownGroup& shown : shown_groups(result, all)) {
    for (const std::string& name : shown.names) {
      for (const std::string& column : result.columns) {
        table.headings.push_back(fmt::format("{} {}.{}", column, shown.group.name, name));
        for (std::size_t row = 0; row < clients.size(); ++row) {
          const Point* point = index.find(column, clients[row]);
          const auto value =
              point != nullptr ? metric(point->details.*shown.group.metrics, name) : std::nullopt;
          table.rows[row].push_back(format_exact(value));
        }
      }
    }
  }
}

}  // namespace contend
