// An experiment is a JSON file that puts one axis under load, with the other axes as PostgreSQL had
// them at the time.
#pragma once

#include "catalog/releases.hpp"
#include "engine/common/axis.hpp"

namespace contend {

struct Experiment {
  std::string name;
  std::string summary;
  const Axis* axis = nullptr;         // the one of the same name; an experiment without one compares releases
  std::vector<std::string> variants;  // the default columns; the first is the baseline
  Release release;                    // for the columns that name none
  Choices settings;                   // the load
  std::string advice;  // shown under a table of several simulated sockets, if the release is unchanged
};

// An axis without a file gets a default experiment. It compares all variants of the axis under the load of
// the experiment named `release`.
const std::vector<Experiment>& experiments();

}  // namespace contend
