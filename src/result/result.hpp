// A result: what `sweep`, `pg` and `import` produce and every other command reads. It holds measurements
// only. Ratios and verdicts (verdicts.hpp) and other findings (findings.hpp) are computed from them.
#pragma once

#include <cstdint>
#include <string_view>

#include "result/provenance.hpp"

namespace contend {

// Values by name. One that could not be measured is empty and is written as null, never as 0.
using Metrics = std::map<std::string, std::optional<double>>;

// Removes from `shared` every entry that is missing or different in `other`.
void keep_shared(Choices& shared, const Choices& other);

// What is known about a run, or about a point's runs together, besides throughput.
struct Details {
  Metrics latency_ms;        // mean, p50, p90, p99, p999, max
  Metrics per_transaction;   // snapshots, buffer_accesses, wal_bytes, ...
  Metrics statistics;        // anything else that the engine or the server reports
  Metrics counters;          // per transaction, with --counters
  Metrics counter_coverage;  // the share of the window during which each counter was scheduled
};

struct DetailGroup {
  std::string_view name;  // its key in the document
  Metrics Details::*metrics;
};

inline constexpr std::array<DetailGroup, 5> kDetailGroups{{{"latency_ms", &Details::latency_ms},
                                                           {"per_transaction", &Details::per_transaction},
                                                           {"statistics", &Details::statistics},
                                                           {"counters", &Details::counters},
                                                           {"counter_coverage", &Details::counter_coverage}}};

struct Run {
  int repeat = 0;  // Runs with the same client count and repeat were interleaved, and compare as pairs.
  std::uint64_t seed = 0;
  std::optional<double> tps;
  std::string failure;  // why there is no throughput
  double seconds = 0;   // the measured window
  std::uint64_t transactions = 0;
  Details details;

  // Whether a simulated run passed its own tests of being in a steady state, and if not, why.
  std::optional<bool> steady;
  std::string unsteady_because;

  // Recorded by `contend pg`.
  std::optional<double> pgbench_tps;                       // pgbench's own number, which includes the warm-up
  std::optional<std::map<std::string, int>> wait_samples;  // how often each wait event was seen

  // Recorded by `contend import`, from pgbench's output.
  std::optional<double> printed_tps;  // only if `tps` corrects it
  std::string pgbench;                // its version
  bool rate_limited = false;
  bool reconnecting = false;
  std::vector<std::array<double, 2>> progress;  // seconds and tps

  EmbeddedJson unknown_keys;  // keys that this contend does not know, kept to be written back
};

struct Interval {
  double low;
  double high;
};

// One column at one client count.
struct Point {
  std::string column;
  int clients = 0;
  Choices variants;
  Choices settings;
  std::optional<double> tps;
  std::optional<Interval> interval;  // 95%; written as "ci": [low, high]
  Details details;
  std::vector<Run> runs;
  EmbeddedJson unknown_keys;

  const Run* first_failure() const;   // null if no run failed
  const Run* first_unsteady() const;  // null if every run settled, or none was tested
};

// The parts of a sweep's plan that its points do not show.
struct PlanRecord {
  int repeats = 0;
  std::optional<std::string> duration;  // empty if the runner adapted it
  std::optional<std::string> warmup;
};

// One simulated ratio, and what it became on other versions of the machine.
struct PerturbedRatio {
  std::string column;
  std::string baseline;
  int clients = 0;
  double ratio = 0;
  NamedList<std::array<std::optional<double>, 2>> by_parameter;  // A failed run gives no ratio.
  std::optional<std::vector<std::optional<double>>> by_fit;      // with each of the alternative fits
  std::optional<NamedList<std::optional<double>>> without_rule;  // with each doubtful rule switched off
};

// What `sweep --sensitivity` measured.
struct Sensitivity {
  double factor = 0;   // by which each parameter was divided and multiplied
  int parameters = 0;  // how many were varied
  std::vector<PerturbedRatio> ratios;
};

// Where the numbers of a published table come from.
struct Publication {
  EmbeddedJson source;  // a text, or an object with the author, the list, the thread and the date
  std::string method;
  std::string machine_description;
  bool machine_is_a_guess = false;
};

struct Result {
  std::string experiment;
  std::string origin;  // native, simulated, postgres, imported or published
  std::string machine;
  Choices settings;                  // those that all columns share
  std::vector<std::string> columns;  // without the leading "clients"
  Choices baselines;                 // column → the column that it is divided by; by default the first
  std::vector<Point> points;

  std::string stat;  // how a point's throughput follows from its runs; see parse_stat()
  std::optional<std::uint64_t> seed;
  std::optional<PlanRecord> plan;  // only in the result of a sweep
  Provenance provenance;
  Publication publication;
  std::string shard;  // "K/N" in one shard of a sweep
  std::size_t missing_runs = 0;
  std::optional<Sensitivity> sensitivity;
  bool imported_from_simulation = false;
  std::vector<std::string> rejected_runs;  // why `import` left out each of them
  std::vector<std::string> notes;          // about the circumstances; tables print them as footnotes
  EmbeddedJson unknown_keys;

  std::vector<int> client_counts() const;
  const Point* find(const std::string& column, int clients) const;  // a linear search; see PointIndex

  // The column that `column` is divided by. It is empty for a baseline.
  std::string baseline_of(const std::string& column) const;

  bool is_simulated() const { return origin == "simulated" || imported_from_simulation; }

  bool is_of_postgres() const { return origin == "postgres" || !provenance.builds.empty(); }

  // Whether runs with the same client count and repeat were made back to back.
  bool is_interleaved() const { return origin == "native" || origin == "simulated" || origin == "postgres"; }

  // Does nothing if the result already has this note.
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

Json to_json(const Result& result);
Json to_json(const Provenance& provenance);

// The document as it is saved, with one line for each row and each run.
std::string to_json_text(const Result& result);

// Accepts any JSON with "columns" and "rows". `source` names it in errors.
Result result_from_json(const Json& document, const std::string& source);
Result parse_result(std::string_view text, const std::string& source);

// Reads a JSON result from a file, or from standard input for "-".
Result read_result(const std::string& path);

// Everything on which two results of one plan agree, such as {"settings.scale", "\"100\""}, except the build.
NamedList<std::string> plan_facts(const Result& result);

// A run outside any result, as one line of a sweep's journal holds it.
struct JournalEntry {
  std::string column;
  int clients = 0;
  Run run;
};

std::string to_json_line(const JournalEntry& entry);

// Throws InputError if the line is damaged.
JournalEntry parse_journal_entry(std::string_view line, const std::string& source);

}  // namespace contend
