#include <fmt/core.h>

#include "commands/engine_options.hpp"
#include "commands/result_output.hpp"
#include "commands/sweep_options.hpp"
#include "commands/sweep/sensitivity.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class SweepCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all = engine_.options();
    for (Option& option : sweep_.options()) all.push_back(std::move(option));
    all.push_back({"--sensitivity", "", "Simulated: also vary the profile's fitted and guessed figures",
                   &sensitivity_});
    all.push_back({"-P,--progress", "SECONDS", "Print pgbench-style progress lines this often", &progress_});
    return all;
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend sweep retag --machine xeon-8354h-2s\n"
           "  contend sweep snapshot --clients 1 --set idle=0,5000\n"
           "  contend sweep wal --machine server-32c --variants single-lock,slots:2,slots:8 --report out\n"
           "  contend sweep release --machine epyc-7r13-2s --workload tpcb --clients 96,384\n\n"
           "`contend list` names the variants, workloads, settings and machines. On a simulated machine,\n"
           "durations are virtual time, and by default each run lasts until its figure is steady.";
  }

  ExitStatus run() override {
    RunOptions run;
    Plan plan = engine_.draft(sweep_.workload, sweep_.assignments, run);
    sweep_.apply(plan, command_line);
    choose_progress(plan, run);
    choose_counters(plan, run);
    finish_plan(plan, run);
    Execution execution = sweep_.execution();
    if (sensitivity_) check_sensitivity(plan, run, execution);

    EngineRunner runner(plan, run);
    execution.jobs = engine_.jobs(run, runner);
    execution.quiet = run.progress_every.has_value();
    check_execution(plan, execution);
    Result result = execute(plan, runner, execution);
    if (sensitivity_ && !result.extra.contains("sensitivity")) {
      result.extra["sensitivity"] = measure_sensitivity(plan, run, result, execution.jobs);
      if (execution.out) write_atomically(*execution.out, to_json_text(result));
    }
    return sweep_.finish(result);
  }

 private:
  // As with pgbench, a bare number is seconds. Runs must then be long enough for some lines.
  void choose_progress(Plan& plan, RunOptions& run) const {
    if (!progress_) return;
    const bool bare = progress_->find_first_not_of("0123456789.") == std::string::npos;
    run.progress_every = parse_duration("--progress", bare ? *progress_ + "s" : *progress_, 1ms, 1h);
    if (!plan.duration) plan.duration = 3 * *run.progress_every;
    if (!sweep_.repeats) plan.repeats = 1;
  }

  void choose_counters(Plan& plan, RunOptions& run) const {
    if (!sweep_.counters) return;
    if (run.profile) {
      if (!sweep_.counters->empty())
        throw InputError("a simulated machine has its own counters; write just --counters");
      run.counters.emplace();
      return;
    }
    const std::string missing =
        explain_missing_counters(run.counters.emplace(resolve_counters(*sweep_.counters)));
    if (missing.empty()) return;
    print_warnings({missing});
    plan.context["counters_missing"] = missing;
  }

  static void check_sensitivity(const Plan& plan, const RunOptions& run, const Execution& execution) {
    if (!run.profile) throw InputError("--sensitivity varies a machine profile; add --machine NAME");
    if (execution.shards > 1) throw InputError("--sensitivity needs the whole sweep; drop --shard");
    if (plan.columns.size() < 2)
      throw InputError("--sensitivity is about ratios; give at least two --variants");
  }

  EngineOptions engine_;
  SweepOptions sweep_;
  bool sensitivity_ = false;
  std::optional<std::string> progress_;
};

const RegisterCommand<SweepCommand> kSweepCommand(
    "sweep", "Measure variants over client counts, natively or simulated");

}  // namespace
}  // namespace contend::cli
