#include "cli/sweep_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/result_output.hpp"
#include "instrument/guard.hpp"
#include "report/report_launcher.hpp"
#include "runs/build_info.hpp"
#include "support/key_value.hpp"
#include "support/names.hpp"
#include "view/result_tables.hpp"
#include "view/wording.hpp"

namespace contend::cli {
namespace {

constexpr int kMaxRepeats = 100000;
constexpr int kMaxRate = 1000000000;
constexpr int kMaxShards = 100000;

TypedTarget shard_of(Execution* execution) {
  return {[=](const std::string& /*option*/, const std::string& text) {
    const std::vector<std::string> parts = split(text, '/');
    if (parts.size() != 2)
      throw InputError(fmt::format("--shard: '{}' is not K/N, such as 2/8", abbreviate(text)));
    execution->shards = static_cast<int>(parse_integer("--shard (N)", parts[1], 1, kMaxShards));
    execution->shard = static_cast<int>(parse_integer("--shard (K)", parts[0], 1, execution->shards));
  }};
}

}  // namespace

std::vector<Option> SweepOptions::options() {
  std::vector<Option> all{
      {"--clients", "LIST", "The client counts, such as 1,2,4 or 1..8 or 1..512*2 or 10..100+10",
       in_range(&clients, parse_counts, 1, kMaxSweepClients)},
      {"--workload", "NAME", "A workload, its file, or a weighted mix such as select-only@9,tpcb@1",
       &workload, listed_in("workloads")},
      {"--set", "KEY=VALUE", "Change a setting; KEY=A,B gives each value a column. May be repeated",
       &assignments, listed_in("settings")},
      {"--rate", "LIST",
       "Let this many transactions arrive each second; a list such as 1000..8000*2 gives each a column",
       in_range(&rates, parse_counts, 1, kMaxRate)},
      {"--duration", "TIME", "How long each run is measured, such as 200ms or 5s",
       duration_in(&duration, 1us, 24h)},
      {"--warmup", "TIME", "How long each run warms up before it is measured", duration_in(&warmup, 0s, 24h)},
      {"--repeats", "N", "How many times to run each column at each client count",
       integer_in(&repeats, 1, kMaxRepeats)},
      seed_option(&seed),
      {"--stat", "STAT",
       "How repeats are combined: median (default), mean (default for a simulated experiment or subject), "
       "best or second-best",
       one_of(&stat, "statistic", {"median", "mean", "best", "second-best"})},
      {"--counters", "[=EVENT,...]", "Also count perf events per transaction: a default set, or those named",
       &counters},
      format_option(&format),
      {"--details", "", "Also print every interval, latencies, counts per transaction and statistics",
       &details},
      {"--out", "FILE", "Also save the JSON result to this file, as each run finishes", &execution.out},
      force_option(&execution.force),
      {"--resume", "", "Do only the runs that are missing from the --out file", &execution.resume,
       excludes("--force")},
      {"--shard", "K/N", "Split the runs into N shards and do only the Kth; see `contend merge`",
       shard_of(&execution)},
      report_option(&report),
  };
  add_naming_options(all, &naming);
  return all;
}

std::vector<std::string> SweepOptions::settings() const {
  std::vector<std::string> all = assignments;
  if (!rates.empty()) all.push_back(fmt::format("rate={}", fmt::join(rates, ",")));
  return all;
}

void SweepOptions::apply(Plan& plan, const std::vector<std::string>& command_line) const {
  if (clients) plan.clients = *clients;
  if (duration) plan.duration = duration;
  if (warmup) plan.warmup = warmup;
  if (repeats) plan.repeats = *repeats;
  plan.seed = seed;
  if (!stat.empty()) plan.stat = stat;
  plan.provenance.command = command_that_repeats(command_line);
  plan.provenance.build = build_info();
  plan.provenance.counter_events = counters;
  for (const std::string& assignment : settings())
    plan.provenance.overrides.push_back(split_key_value(assignment).key);
  naming.apply(plan.provenance, names_of(plan.columns));
}

SweepRequest SweepOptions::request() const { return {workload, settings(), counters}; }

ExitStatus SweepOptions::run(std::unique_ptr<Sweep> sweep,
                             const std::vector<std::string>& command_line) const {
  Plan plan = sweep->draft();
  apply(plan, command_line);
  OwnReport own_report{report.value_or(""), "result", execution.out, execution.force, execution.resume};
  if (report) own_report.check();
  sweep->complete(plan, execution);
  Execution with_rows = execution;
  with_rows.describe_row = [](const Result& row) { return row_line(with_labels(row)); };
  const Result result = run_sweep(*sweep, plan, with_rows);
  // Its servers are stopped first, because printing to a pipe that `head` has closed ends the process.
  sweep.reset();
  instrument::admit_no_more_user_code();
  print_result(result, format, details);
  if (report) own_report.write(to_json_text(result));
  return has_failed_runs(result) ? ExitStatus::finding : ExitStatus::done;
}

}  // namespace contend::cli
