// How closely a simulated table follows a published one.
#pragma once

#include "accuracy/published.hpp"
#include "result/statistics.hpp"

namespace contend {

// A published gap below this may be noise, and "no difference" would fit it.
inline constexpr double kRealGap = 0.05;

// A gap above this must have the right sign, and must not appear where none was published.
inline constexpr double kClearGap = 0.10;

struct PairAgreement {
  std::string column;
  std::string baseline;
  std::vector<double> errors;    // of the ratio, in the rows with a real gap
  std::vector<int> false_gains;  // client counts
  std::vector<int> wrong_winners;
};

struct Agreement {
  std::map<std::string, std::vector<double>> errors;  // of throughput, by column, as shares
  std::vector<PairAgreement> pairs;  // each column with its anchor, or else with each before it

  std::optional<double> throughput_error() const;  // the median over all cells
  std::optional<double> ratio_error() const;       // the median over all pairs' rows
};

Agreement compare_with(const PublishedTable& table, const Result& simulated);

std::optional<double> median_of(const std::vector<double>& values);

}  // namespace contend
