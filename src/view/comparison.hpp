// What `contend compare` finds: at which client counts one column is faster or slower than another.
#pragma once

#include "result/verdicts.hpp"
#include "view/text_table.hpp"

namespace contend {

struct ComparisonRequest {
  std::optional<std::string> baseline;  // columns; by default each against its own baseline, or its namesake
  std::optional<std::string> candidate;
  std::optional<double> fail_below;
};

// The shape of one column's throughput by client count.
struct Curve {
  std::string name;
  double peak_tps = 0;
  int peak_clients = 0;
  std::optional<int> stops_scaling;  // the fewest clients within 5% of the peak; empty if still rising
  double last_tps = 0;
  int last_clients = 0;
  bool is_steady = true;  // whether the points above all settled
};

struct ComparedRow {
  int clients;
  std::optional<double> baseline, candidate;
  std::optional<JudgedRatio> ratio;  // with its interval corrected for the number of rows
  // The candidate is slower and below the threshold, or it failed where the baseline did not.
  bool regression = false;
};

struct ComparedPair {
  Curve baseline, candidate;
  std::vector<ComparedRow> rows;
};

struct Comparison {
  std::string subject;
  std::string unit;
  bool simulated = false;
  std::optional<double> fail_below;
  std::size_t tests = 0;  // the rows with an interval: together they hold with 95% confidence
  std::vector<ComparedPair> pairs;
  std::vector<std::string> warnings;

  std::vector<std::string> regressions() const;
};

// Takes one result, or two with the baselines in the first. Throws InputError if nothing can be compared.
Comparison compare(const std::vector<NamedResult>& results, const ComparisonRequest& request);

std::string render_comparison(const Comparison& comparison, Format format);

}  // namespace contend
