// The experiments and the named configurations.
#pragma once

#include <string>
#include <vector>

#include "runs/plan.hpp"

namespace contend {

// One axis under load, with the others and the settings as PostgreSQL had them at the time.
struct Experiment {
  std::string name;  // that of its axis, if it has one
  std::string summary;
  std::vector<std::string> variants;  // the default columns; the first is the baseline
  Choices fixed;
  Choices settings;
  std::string advice{};  // under a table of several simulated sockets, if the other axes are as `fixed`
};

// A variant for every axis, with the settings that went with them.
struct Release {
  std::string name;
  std::string summary;
  Choices variants;
  Choices settings;
};

const std::vector<Experiment>& experiments();
const std::vector<Release>& releases();

// `changes`, and what they leave of `base`.
inline Choices changed(const Choices& base, Choices changes) {
  changes.insert(base.begin(), base.end());
  return changes;
}

}  // namespace contend
