// What a sweep measures, either with the engine on one of its machines or with real servers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "result/result.hpp"
#include "support/duration.hpp"

namespace contend {

inline constexpr int kMaxSweepClients = 15000;

struct Column {
  std::string name;
  std::string baseline;  // the column that this one is divided by; empty for a baseline
  Choices variants;
  Choices settings;
};

struct Plan {
  std::string experiment;
  std::string origin;
  std::string machine;
  std::vector<Column> columns;
  std::vector<int> clients;
  int repeats = 1;
  std::uint64_t seed = 1;
  std::optional<Duration> duration;  // empty: the runner adapts it
  std::optional<Duration> warmup;
  std::string stat = "median";
  Provenance provenance;
  std::vector<std::string> notes;
};

// One column for each contender (a variant or a build, with its default settings) and each combination of the
// values in `assignments`, which are the arguments of --set: "scale=10", "shared_buffers=128MB,1GB". A
// setting with several values joins the name, as in "one-lock shared_buffers=1GB". A column's baseline is the
// first contender with the same settings, or with one contender the first column.
std::vector<Column> cross_with_settings(const std::vector<Column>& contenders,
                                        const std::vector<std::string>& assignments);

}  // namespace contend
