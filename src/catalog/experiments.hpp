// An experiment puts one axis under load, with the rest as PostgreSQL had it at the time. Each is one JSON
// file.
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

// An axis without a file gets an experiment too, which compares all its variants under the load of `release`.
const std::vector<Experiment>& experiments();

}  // namespace contend
