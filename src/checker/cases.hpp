// Turns a request into the cases to search: each of its variants in each scenario of that variant's axis.
#pragma once

#include <optional>

#include "catalog/combination.hpp"
#include "checker/check.hpp"
#include "engine/testing/scenario.hpp"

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
  std::string axis;
  const ScenarioInfo* scenario;
  std::map<std::string, Pick> picks;  // for that axis, and for the others that the user chose
  InjectedFaults faults;
  double share = 1;       // of its variant's work
  std::string release{};  // if a plain check added the case to cover this release as a whole

  const Pick& subject() const { return picks.at(axis); }

  // What the case is listed under: an axis and a variant, or "release" and its name.
  std::string listed_axis() const { return release.empty() ? axis : "release"; }
  std::string label() const { return release.empty() ? subject().label() : release; }

  // The configuration of a tiny engine. Variants and parameters that the user left open follow from the seed.
  EngineConfig config(std::uint32_t input_seed) const;
};

struct Selection {
  std::vector<Case> cases;
  std::vector<std::string> remarks;
};

Selection select_cases(const CheckRequest& request);

// Makes `faults` remove the memory ordering at `source`, which is FILE:LINE. Throws InputError otherwise.
void weaken_line(InjectedFaults& faults, const std::string& source);

// The bug of this name, and its axis.
std::pair<const Axis*, const Bug*> find_bug(const std::string& name);

}  // namespace contend::checking
