#include "accuracy/agreement.hpp"

#include <cmath>

namespace contend {
namespace {

PairAgreement compare_pair(const PublishedTable& table, const Result& simulated, const std::string& column,
                           const std::string& baseline) {
  PairAgreement pair{column, baseline};
  for (const int clients : table.clients) {
    const auto above = table.figure(column, clients);
    const auto below = table.figure(baseline, clients);
    const auto our_above = throughput_at(simulated, column, clients);
    const auto our_below = throughput_at(simulated, baseline, clients);
    if (!above || !below || !our_above || !our_below) continue;
    const double gap = *above / *below - 1;
    const double our_gap = *our_above / *our_below - 1;
    if (std::abs(gap) > kRealGap) {
      pair.errors.push_back(std::abs(our_gap - gap));
    } else if (std::abs(our_gap) > kClearGap) {
      pair.false_gains.push_back(clients);
    }
    if (std::abs(gap) > kClearGap && gap * our_gap <= 0) pair.wrong_winners.push_back(clients);
  }
  return pair;
}

}  // namespace

std::optional<double> median_of(const std::vector<double>& values) {
  return values.empty() ? std::nullopt : std::optional(estimate(values, Stat::median));
}

std::optional<double> Agreement::throughput_error() const {
  std::vector<double> all;
  for (const auto& [column, of_column] : errors) all.insert(all.end(), of_column.begin(), of_column.end());
  return median_of(all);
}

std::optional<double> Agreement::ratio_error() const {
  std::vector<double> all;
  for (const PairAgreement& pair : pairs) all.insert(all.end(), pair.errors.begin(), pair.errors.end());
  return median_of(all);
}

Agreement compare_with(const PublishedTable& table, const Result& simulated) {
  Agreement agreement;
  const std::vector<std::string>& columns = table.result.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (const int clients : table.clients) {
      const auto published = table.figure(columns[i], clients);
      const auto ours = throughput_at(simulated, columns[i], clients);
      if (published && ours) agreement.errors[columns[i]].push_back(std::abs(*ours / *published - 1));
    }
    if (const std::string anchor = table.baseline_of(columns[i]); !table.runs_as.empty() && !anchor.empty())
      agreement.pairs.push_back(compare_pair(table, simulated, columns[i], anchor));
    for (std::size_t before = 0; table.runs_as.empty() && before < i; ++before)
      agreement.pairs.push_back(compare_pair(table, simulated, columns[i], columns[before]));
  }
  return agreement;
}

}  // namespace contend
