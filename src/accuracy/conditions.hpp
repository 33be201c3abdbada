// A published claim without numbers, expressed as a condition on simulated throughputs. The format
// is described in docs/accuracy.md.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "result/result.hpp"

namespace contend {

// One throughput to simulate. An empty `machine` means the table's, and `settings` override the table's.
struct SimulatedCell {
  std::string column;
  int clients = 0;
  std::string machine;
  Choices settings;

  auto operator<=>(const SimulatedCell&) const = default;
};

// The highest throughput of some cells, or the quotient of two quantities.
struct Quantity {
  std::vector<SimulatedCell> cells;
  std::vector<Quantity> quotient;
};

// Holds if every case lies within the bounds.
struct Condition {
  std::string claim;  // the one in words that it checks, if any
  std::string text;
  std::vector<Quantity> cases;
  std::optional<double> at_least;
  std::optional<double> at_most;

  // Whether a simulator that saw no difference between any two cells would satisfy it.
  bool is_met_by_a_tie() const { return at_least.value_or(1) <= 1 && 1 <= at_most.value_or(1); }
};

struct Judgement {
  bool held = true;
  std::vector<double> values;  // of the cases that have one
};

Condition read_condition(const Json& json);
std::vector<SimulatedCell> cells_of(const Condition& condition);
Judgement judge(const Condition& condition,
                const std::function<std::optional<double>(const SimulatedCell&)>& throughput);

}  // namespace contend
