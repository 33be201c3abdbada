#include "capture/capture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "capture/draft.hpp"
#include "catalog/releases.hpp"
#include "catalog/workload_file.hpp"
#include "measure/planning.hpp"
#include "postgres/clusters.hpp"
#include "postgres/preparation.hpp"
#include "result/statistics.hpp"
#include "support/json_text.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

constexpr int kPort = 5001;
constexpr int kOldestMajor = 1500;  // before it, a session cannot be made to report its statistics

// The workload file is fitted to kMatchedCounts. The other counts that are shown follow from those.
constexpr std::array kMatchedCounts{"relation_locks", "buffer_accesses", "wal_bytes"};
constexpr std::array kShownCounts{"relation_locks", "buffer_accesses", "wal_bytes", "buffer_misses",
                                  "wal_records"};
constexpr double kTolerance = 0.1;

// What was measured on the server. Each vector has one item for each script.
struct Measurements {
  std::vector<Metrics> per_transaction;
  std::vector<Samples> samples;
  std::map<Oid, Relation> relations;
  double buffers = 0;
};

double value_of(const Metrics& metrics, const std::string& name) { return metric(metrics, name).value_or(0); }

void check_config(const std::vector<ServerConfig>& configs) {
  if (configs.size() > 1)
    throw InputError("--capture measures one server; give one --build, and one value for each setting");
  const ServerConfig& config = configs.front();
  if (config.build->major < kOldestMajor) {
    throw InputError(
        fmt::format("--capture needs PostgreSQL 15 or later, and this is {}; name another with --build. The "
                    "file can still run on any release",
                    config.build->version));
  }
  if (config.reconnect || config.rate > 0)
    throw InputError(
        "--capture measures the transactions alone; give reconnect and rate to the sweep of the captured "
        "file");
}

// The median of each metric over the slices, together with the means of what only the samples show.
Metrics summarize(const std::vector<Run>& slices, const Samples& samples) {
  Metrics summary;
  for (const auto& entry : slices.front().details.per_transaction) {
    std::vector<double> values;
    for (const Run& slice : slices) values.push_back(value_of(slice.details.per_transaction, entry.first));
    std::ranges::sort(values);
    summary[entry.first] = values[values.size() / 2];
  }
  double round_trips = 0;
  double locks = 0;
  for (const SampledTransaction& transaction : samples.inspected) {
    round_trips += static_cast<double>(transaction.size());
    for (const SampledStatement& statement : transaction)
      locks += static_cast<double>(statement.new_locks.size());
  }
  summary["round_trips"] = round_trips / static_cast<double>(samples.inspected.size());
  summary["relation_locks"] = locks / static_cast<double>(samples.inspected.size());
  return summary;
}

// Measures one script alone, on a freshly started server.
void measure_script(const Script& script, const Testbed& shared, const ClientPrograms& programs,
                    const ServerConfig& config, const Path& data, Measurements& found) {
  Workload alone = shared.workload;
  alone.scripts = {script};
  const Pgbench pgbench(shared.workspace, programs, alone);
  const Testbed testbed{shared.workspace, shared.cache, alone, pgbench, shared.plan, {}};
  const auto fail = [&](const std::string& cause) {
    throw InputError(
        fmt::format("cannot capture {}: {}\nCheck the script; if it needs tables of its own, create them "
                    "with --setup FILE.",
                    abbreviate(script.name), cause));
  };
  ColumnServer column(testbed, config, data, kPort);
  column.start();
  const WarmupResult warming = column.warm();
  if (warming.workload_failed) fail(warming.message);
  print_warmup(abbreviate(script.name), warming);
  std::vector<Run> slices;
  for (int repeat = 0; repeat < shared.plan.repeats; ++repeat) {
    slices.push_back(
        column.measure({shared.plan.columns.front(), 1, repeat, Random(shared.plan.seed, repeat).next()}));
    if (!slices.back().failure.empty()) fail(slices.back().failure);
  }
  Server& server = column.server();
  found.samples.push_back(sample_script(script, testbed, programs, config, server));
  found.per_transaction.push_back(summarize(slices, found.samples.back()));
  found.buffers = server.setting("shared_buffers");
  read_relations(server.monitor(), found.relations);
  server.shut_down();
}

// The newest release of the engine that is no newer than the server.
std::string release_for(const Build& build) {
  std::string chosen;
  for (const Release& release : releases()) {
    if (const int major = major_of(release); major > 0 && major <= build.major) chosen = release.name;
  }
  return chosen;
}

// Runs a workload file natively with one client. `seconds` is the expected time of one transaction.
Details run_on_engine(const std::string& text, const std::string& release, double buffers, double seconds) {
  RunOptions options;
  Plan plan =
      draft_plan({.experiment = "release",
                  .variants = {release},
                  .assignments = {"handoff=none", fmt::format("shared_buffers={:.0f}kB", buffers * 8)}},
                 options);
  RunConfig& config = options.columns.at(release);
  config.settings.set(kWorkload, {{"captured.json"}});
  config.workload_files["captured.json"] = parse_workload_file(text, "the captured workload");
  plan.clients = {1};
  plan.duration =
      std::clamp<Duration>(duration_cast<Duration>(std::chrono::duration<double>(400 * seconds)), 300ms, 10s);
  const Run run = EngineRunner(plan, options).run({plan.columns.front(), 1, 0, plan.seed});
  if (!run.tps) throw Finding("the captured workload fails on the engine: " + run.failure);
  return run.details;
}

std::string count_text(double value) { return fmt::format("{:.{}f}", value, value < 100 ? 2 : 0); }

void add_rows(TextTable& table, const std::string& script, const Metrics& server, const Metrics& engine) {
  for (const std::string name : kShownCounts) {
    const double real = value_of(server, name);
    const double made = value_of(engine, name);
    // A few bytes of the server's own WAL, or a stray access, are no reason for a percentage.
    const double negligible = name == "wal_bytes" ? 4 : 0.05;
    const bool is_small = std::max(real, made) < negligible;
    table.rows.push_back({script, name, count_text(real), count_text(made),
                          is_small || real == 0 ? "" : fmt::format("{:+.1f}%", (made / real - 1) * 100)});
    if (!is_small && std::ranges::count(kMatchedCounts, name) > 0 &&
        std::abs(made - real) > kTolerance * real) {
      table.footnotes.push_back(
          fmt::format("{}: the engine's {} differ by more than 10%. The script may do work at COMMIT or in "
                      "parallel workers, or vary too much for its samples.",
                      script, name));
    }
  }
  for (const char* name : {"round_trips", "server_cpu_us", "client_cpu_us"})
    table.rows.push_back({script, name, count_text(value_of(server, name))});
}

Json metrics_json(const Metrics& metrics) {
  Json json = Json::object();
  for (const auto& [name, value] : metrics) json[name] = std::round(value.value_or(0) * 1000) / 1000;
  return json;
}

std::string write_file(const Measurements& found, const Testbed& testbed, const ServerConfig& config,
                       const std::string& path, Format format) {
  const std::vector<Script>& scripts = testbed.workload.scripts;
  const WorkloadDraft draft(scripts, found.samples, found.relations);
  const std::string release = release_for(*config.build);
  TextTable table{
      .title = fmt::format("Counts for each transaction, with one client, on {} and on the engine",
                           config.build->version),
      .headings = {"script", "count", "server", "engine", "difference"}};
  Json transactions = Json::array();
  Json compared = Json::array();
  for (std::size_t i = 0; i < scripts.size(); ++i) {
    const Metrics& server = found.per_transaction[i];
    LocalWork work{value_of(server, "server_cpu_us") / 1e6, value_of(server, "client_cpu_us") / 1e6};
    const auto run = [&](LocalWork given) {
      return run_on_engine(draft.file(draft.transactions(i, given, false), {}), release, found.buffers,
                           work.server_seconds + work.client_seconds);
    };
    // The server's CPU time includes the steps that the engine takes itself, which must not count twice.
    const double own_seconds = value_of(run({}).latency_ms, "p50") / 1e3;
    work.server_seconds = std::max(work.server_seconds - own_seconds, work.server_seconds / 10);
    const Metrics engine = run(work).per_transaction;
    add_rows(table, scripts[i].name, server, engine);
    compared.push_back(
        {{"script", scripts[i].name}, {"server", metrics_json(server)}, {"engine", metrics_json(engine)}});
    for (const Json& transaction : draft.transactions(i, work, true)) transactions.push_back(transaction);
  }
  const Json captured{{"server", config.build->version},
                      {"protocol", config.protocol},
                      {"command", testbed.plan.provenance.command},
                      {"scripts", compared}};
  const std::string text = draft.file(transactions, captured);
  write_atomically(path, text);
  parse_workload_file(text, path);
  fmt::print(stderr, "Wrote {}. Read its \"assumptions\", and then try:\n  {}\n", abbreviate(path),
             shell_line({"contend", "sweep", "release", "--variants", "pg16,pg18", "--workload",
                         WorkloadList::is_path(path) ? path : "./" + path, "--machine", "xeon-8354h-2s"}));
  if (format == Format::json) return json_page(captured);
  if (format == Format::csv) {
    for (const std::string& note : table.footnotes) fmt::print(stderr, "note: {}\n", note);
  }
  return render(table, format);
}

}  // namespace

std::string capture_workload(const Request& request, Plan plan, const std::string& path, Format format) {
  plan.clients = {1};
  Preparation prepared(request);
  plan.columns = prepared.draft_columns();
  const Testbed testbed = prepared.complete(plan, {});
  std::vector<ServerConfig>& configs = prepared.configs;
  check_config(configs);
  ServerConfig& config = configs.front();
  // Full-page images depend on the time since a checkpoint, and a parallel worker's counts are missing
  // from its leader's statistics.
  config.server.emplace("full_page_writes", "off");
  config.server.emplace("max_parallel_workers_per_gather", "0");

  prepared.make_builds_runnable();
  const Path data = make_clusters(testbed, configs).front();
  Measurements found;
  for (const Script& script : prepared.workload.scripts)
    measure_script(script, testbed, prepared.client, config, data, found);
  return write_file(found, testbed, config, path, format);
}

}  // namespace contend::postgres
