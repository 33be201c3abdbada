// The result document: what `sweep`, `pg` and `import` produce and every other command reads.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/json.hpp"

namespace contend {

// Named figures. One that could not be measured is empty and is written as null, never as 0.
using Figures = std::map<std::string, std::optional<double>>;

// Settings or variants as the user would type them: "shared_buffers" → "128MB", "wal" → "slots:8".
using Choices = std::map<std::string, std::string>;

// Removes from `shared` whatever `other` lacks or has otherwise.
void keep_shared(Choices& shared, const Choices& other);

// What is known of a run, or of a point's runs together, besides throughput.
struct Details {
  Figures latency_ms;        // mean, p50, p90, p99, p999, max
  Figures per_transaction;   // snapshots, buffer_accesses, wal_bytes, ...
  Figures statistics;        // whatever else the engine or the server tells
  Figures counters;          // per transaction, with --counters
  Figures counter_coverage;  // the share of the window during which each counter was scheduled
};

struct Run {
  int repeat = 0;  // Runs of one client count with the same number were interleaved, and compare as pairs.
  std::uint64_t seed = 0;
  std::optional<double> tps;
  std::string failure;  // why there is no figure
  double seconds = 0;   // the measured window
  std::uint64_t transactions = 0;
  Details details;
  Json extra = Json::object();  // further keys, kept as they are
};

struct Interval {
  double low;
  double high;
};

struct Point {
  std::string column;
  int clients = 0;
  Choices variants;
  Choices settings;
  std::optional<double> tps;
  std::optional<Interval> interval;  // 95%; written as "ci": [low, high]
  Details details;
  std::vector<Run> runs;
  Json extra = Json::object();
};

struct Result {
  std::string experiment;
  std::string origin;  // native, simulated, postgres, imported or published
  std::string machine;
  Choices settings;                  // those that all columns share; plain numbers are written as numbers
  std::vector<std::string> columns;  // without the leading "clients"
  Choices baselines;                 // column → the column that its ratio is taken to; by default the first
  std::vector<Point> points;    // "rows" is derived from these, and they from "rows" where a file has none
  Json extra = Json::object();  // further keys: command, seed, build, host, machine_profile, ...

  std::vector<int> client_counts() const;
  const Point* find(const std::string& column, int clients) const;  // a linear search: see PointIndex

  // The column that the ratio of `column` is taken to; empty for a baseline.
  std::string baseline_of(const std::string& column) const;

  // Also true of a simulated table that was imported.
  bool is_simulated() const;

  // Whether runs with the same client count and repeat were made back to back.
  bool is_interleaved() const;

  // The processor and topology that extra["host"] records; empty if it records neither.
  std::string hardware() const;

  // The strings of extra["notes"], which tables print as footnotes.
  std::vector<std::string> notes() const;
  void add_note(const std::string& note);
};

// A result, and what messages call the file that it came from.
struct NamedResult {
  std::string source;
  Result result;
};

// Finds the points of a result, which must outlive it, in logarithmic time.
class PointIndex {
 public:
  explicit PointIndex(const Result& result);
  const Point* find(const std::string& column, int clients) const;

 private:
  std::map<std::pair<int, std::string_view>, const Point*> points_;
};

constexpr int kResultVersion = 1;
constexpr int kMaxResultClients = 10000000;
constexpr std::size_t kMaxResultColumns = 1000;
constexpr std::size_t kMaxResultCells = 500000;
constexpr double kMaxThroughput = 1e15;

Json to_json(const Run& run);
Json to_json(const Result& result);

// The document as files hold it: one line for each row and each run.
std::string to_json_text(const Result& result);

Run run_from_json(const Json& object, const std::string& source);

// Accepts any JSON with "columns" and "rows". `source` names it in errors.
Result result_from_json(const Json& document, const std::string& source);

// Also accepts what `contend import` reads without options.
Result read_result(const std::string& path);

}  // namespace contend
