// How a result was made: what a reader needs to trust it, and what resuming and merging compare.
#pragma once

#include <array>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace contend {

using Json = nlohmann::ordered_json;

// Settings or variants as the user would type them: "shared_buffers" → "128MB", "wal" → "slots:8".
using Choices = std::map<std::string, std::string>;

// Values by name, in a meaningful order.
template <class Value>
using NamedList = std::vector<std::pair<std::string, Value>>;

// JSON that a result carries without interpreting it. It is held as text, because every source file that
// uses a Json value takes seconds longer to compile.
struct EmbeddedJson {
  std::string text;  // empty if there is none

  bool operator==(const EmbeddedJson&) const = default;
};

EmbeddedJson embed_json(const Json& value);

struct ContendBuild {
  std::string version;
  std::string compiler;
  std::string commit;  // empty unless contend was built in a git checkout
  std::string id;      // the linker's hash of the binary

  bool operator==(const ContendBuild&) const = default;
};

struct Topology {
  int sockets = 0;
  int cores = 0;
  int threads = 0;

  auto operator<=>(const Topology&) const = default;
};

// How far the simulator was off on machines that were left out of its fit.
struct ModelError {
  bool fitted = false;  // whether measurements of this machine, with this workload, went into the fit
  double low = 1;       // The real throughput is between these multiples of the simulated one.
  double high = 1;
  // A ratio's logarithm may be off by the floor, and by a share of itself towards 0 or away from it.
  // The floor comes from near ties, and from five equally good fits.
  double ratio_floor = 0;
  double ratio_overstated = 0;
  double ratio_understated = 0;

  // Results of release 0.1 lack these. The coverages are the shares of left-out throughputs and ratios that
  // lay in their ranges. A ratio whose logarithm exceeds the floor nearly always pointed the right way.
  std::optional<double> coverage{};
  std::optional<double> direction_floor{};
  std::optional<double> ratio_coverage{};
};

// An installation of PostgreSQL. Its flags are missing if it has no pg_config.
struct ServerBuild {
  std::string version;
  std::string bin;       // empty if contend built it, because its place in the cache differs between hosts
  std::string checksum;  // of the server's binary, or of the source and compiler that contend built it from
  std::optional<std::string> configure, cc, cppflags, cflags, ldflags;

  // What contend built it from.
  std::string revision;            // the git commit, or else the release and a hash of the content
  NamedList<std::string> patches;  // the SHA-256 of each file, in the order of applying
  Choices defines;
};

// The flags of a ServerBuild, each under the name of the pg_config option that prints it.
inline constexpr std::array<std::pair<const char*, std::optional<std::string> ServerBuild::*>, 5>
    kServerBuildFlags{{{"configure", &ServerBuild::configure},
                       {"cc", &ServerBuild::cc},
                       {"cppflags", &ServerBuild::cppflags},
                       {"cflags", &ServerBuild::cflags},
                       {"ldflags", &ServerBuild::ldflags}}};

struct Provenance {
  // These may differ between the shards of a sweep, and when a sweep is resumed.
  std::string command;                 // repeats the result
  std::vector<std::string> overrides;  // the settings and axes that the user chose, which titles name
  std::string on;                      // the release behind the axes that the columns leave open
  std::string title;                   // from --title
  Choices labels;                      // from --label, by column
  std::string counters_missing;        // why some of the requested counters could not be read
  std::string unit;                    // what throughput counts, if not transactions
  std::optional<Topology> topology;
  std::optional<ModelError> model_error;
  EmbeddedJson host;  // see host_facts()

  // These decide the measurements, so they must agree.
  EmbeddedJson machine_profile;
  std::string affinity;
  bool exact = false;                      // simulated without short cuts
  std::map<std::string, Choices> sources;  // the hashes of each C++ file of the user's
  std::optional<ContendBuild> build;
  std::optional<std::string> counter_events;  // the value of --counters; an empty one is the default set

  // So must these, which only `contend pg` records.
  NamedList<ServerBuild> builds;
  std::string pgbench;                             // its version
  std::optional<Choices> scripts;                  // the scripts' text, and the hashes of other SQL files
  std::map<std::string, Choices> server_settings;  // by column

  // The host's processor and topology, for comparing two hosts. It is empty if neither is recorded.
  std::string hardware() const;
};

}  // namespace contend
