// What a request asks to have searched: each of its variants in each scenario of that variant's axis.
#pragma once

#include <optional>

#include "commands/check/check.hpp"
#include "commands/check/scenario.hpp"

namespace contend::checking {

// A variant, and the values of N to draw from if it is written NAME:N.
struct Pick {
  std::string name;
  std::vector<int> parameters{};

  // As it is shown: "slots:N" where there are several values.
  std::string label() const;

  bool operator==(const Pick&) const = default;
};

struct Case {
  Axis axis;
  const ScenarioInfo* scenario;
  std::array<std::optional<Pick>, kAxisNames.size()> picks;  // for the other axes, if the user chose
  Sabotage sabotage;
  double share = 1;  // of its variant's work

  const Pick& subject() const { return *picks[static_cast<std::size_t>(axis)]; }

  // A tiny engine. The plot draws what the user has left open.
  EngineConfig config(std::uint32_t plot) const;
};

struct Selection {
  std::vector<Case> cases;
  std::vector<std::string> remarks;
};

Selection select_cases(const CheckRequest& request);

// From FILE:LINE.
void weaken_line(Sabotage& sabotage, const std::string& source);

std::string spelling_of(const VariantChoice& choice);

}  // namespace contend::checking
