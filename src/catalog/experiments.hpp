// An experiment is a JSON file that puts one axis under load, with the other axes as PostgreSQL had
// them at the time.
#pragma once

#include <optional>

#include "catalog/releases.hpp"
#include "engine/common/axis.hpp"

namespace contend {

// The value of --machine that stands for the machine of an experiment's own discussion.
inline constexpr std::string_view kPublishedMachine = "published";

// How the discussion behind an experiment measured it.
struct Discussion {
  std::string table;  // in results/published
  std::string machine;
  std::vector<int> clients;  // enough of its counts to show what it found
  std::string finding;       // a sentence on that
  std::string advice;
};

struct Experiment {
  std::string name;
  std::string summary;
  const Axis* axis = nullptr;         // the one of the same name; an experiment without one compares releases
  std::vector<std::string> variants;  // the default columns; the first is the baseline
  Release release;                    // for the columns that name none
  Choices settings;                   // the load
  std::string advice;      // shown under a table of several simulated sockets, if the release is unchanged
  std::string baseline{};  // says in words how `release` differs from the release that it is based on
  std::optional<Discussion> discussion{};
};

// An axis without a file gets a default experiment. It compares all variants of the axis under the load of
// the experiment named `release`.
const std::vector<Experiment>& experiments();

// Says that `what` has no published machine, and which experiments have one.
[[noreturn]] void reject_published_machine(const std::string& what);

}  // namespace contend
