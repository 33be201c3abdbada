#include "commands/sweep_options.hpp"

#include <fmt/core.h>

#include <limits>

#include "commands/report/report_launcher.hpp"
#include "commands/result_output.hpp"
#include "result/statistics.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "runs/build_info.hpp"

namespace contend::cli {
namespace {

constexpr int kMostSweepRepeats = 100000;
constexpr int kMostSweepShards = 100000;

}  // namespace

std::vector<Option> SweepOptions::options() {
  return {
      {"--clients", "LIST", "Client counts: 1,2,4 or 1..8 or 1..512*2 or 10..100+10", &clients},
      {"--workload", "W", "A workload, or a mix such as select-only@9,tpcb@1", &workload},
      {"--set", "KEY=VALUE", "A setting; KEY=A,B adds columns. May be repeated", &assignments},
      {"--duration", "TIME", "The measured time of each run, such as 200ms or 5s", &duration},
      {"--warmup", "TIME", "The time that each run spends before it is measured", &warmup},
      {"--repeats", "N", "Runs of each point, interleaved across the columns", &repeats},
      {"--seed", "N", "Decides the order of runs and all that is random in them (default 1)", &seed},
      {"--stat", "S", "A point's figure: median (default), mean, best or second-best of its runs", &stat},
      {"--counters", "[=EVENT,...]",
       "Also count events per transaction: a default set, or with --counters=A,B those", &counters},
      format_option(&format),
      {"--details", "", "Also print latency, counts per transaction and statistics", &details},
      {"--out", "FILE", "Also save the JSON result there, as each run finishes", &out},
      {"--force", "", "Replace an existing --out file", &force},
      {"--resume", "", "Make only the runs that the --out file lacks", &resume},
      {"--shard", "K/N", "Make only the Kth of N shares of the runs; see `contend merge`", &shard},
      {"--report", "DIR", "Also write charts and an HTML page there", &report},
  };
}

void SweepOptions::apply(Plan& plan, const std::vector<std::string>& command_line) const {
  if (clients) plan.clients = parse_counts("--clients", *clients, 1, kMostSweepClients);
  if (duration) plan.duration = parse_duration("--duration", *duration, 1us, 24h);
  if (warmup) plan.warmup = parse_duration("--warmup", *warmup, 0s, 24h);
  if (repeats) plan.repeats = static_cast<int>(parse_integer("--repeats", *repeats, 1, kMostSweepRepeats));
  if (seed) plan.seed = parse_seed(*seed);
  parse_stat(stat);
  plan.stat = stat;
  parse_format(format);
  plan.context["command"] = command_that_repeats(command_line);
  plan.identity["build"] = build_info();
  if (counters) plan.identity["counter_events"] = *counters;
  if (report) check_report_possible(*report);
}

Execution SweepOptions::execution() const {
  Execution execution{.out = out, .force = force, .resume = resume};
  if (force && resume)
    throw InputError("--force replaces the file and --resume continues it; give one of them");
  if (!shard) return execution;
  const std::vector<std::string> parts = split(*shard, '/');
  if (parts.size() != 2)
    throw InputError(fmt::format("--shard: '{}' is not K/N, such as 2/8", abbreviate(*shard)));
  execution.shards = static_cast<int>(parse_integer("--shard (N)", parts[1], 1, kMostSweepShards));
  execution.shard = static_cast<int>(parse_integer("--shard (K)", parts[0], 1, execution.shards));
  return execution;
}

ExitStatus SweepOptions::finish(const Result& result) const {
  print_result(result, parse_format(format), details);
  if (report) write_own_report(*report, out, "result.json", to_json_text(result));
  return has_failed_runs(result) ? ExitStatus::finding : ExitStatus::done;
}

std::uint64_t parse_seed(const std::string& seed) {
  return static_cast<std::uint64_t>(
      parse_integer("--seed", seed, 0, std::numeric_limits<std::int64_t>::max()));
}

}  // namespace contend::cli
