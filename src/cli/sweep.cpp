#include "cli/engine_options.hpp"
#include "cli/result_output.hpp"
#include "cli/sweep_options.hpp"
#include "measure/sensitivity.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

// As in pgbench, a number without a unit is in seconds.
Duration parse_interval(const std::string& option, const std::string& text, Duration min, Duration max) {
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string::npos;
  return parse_duration(option, has_unit ? text : text + "s", min, max);
}

class SweepCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all = engine_.options();
    for (Option& option : sweep_.options()) all.push_back(std::move(option));
    all.push_back({"--sensitivity", "",
                   "Also show how the ratios depend on the simulated machine's uncertain parameters",
                   &sensitivity_});
    all.push_back({"-P,--progress", "SECONDS", "Print a progress line at this interval, as pgbench does",
                   in_range<Duration>(&progress_, parse_interval, 1ms, 1h)});
    return all;
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend sweep retag --machine xeon-8354h-2s\n"
           "  contend sweep wal --on pg19 --variants slots-atomic:8,slots-atomic:128\n"
           "  contend sweep snapshot --clients 1 --set idle=0,5000\n"
           "  contend sweep wal --machine server-32c --variants single-lock,slots:2,slots:8 --report out\n"
           "  contend sweep release --machine epyc-7r13-2s --workload tpcb --clients 96,384\n\n"
           "`contend list` names the variants, workloads, settings and machines. On a simulated machine,\n"
           "durations are virtual time, and by default each run lasts until its throughput is steady.";
  }

  ExitStatus run() override {
    RunOptions run;
    Plan plan = engine_.draft(sweep_.workload, sweep_.settings(), run);
    sweep_.apply(plan, command_line);
    choose_progress(plan, run);
    choose_counters(plan, run);
    finish_plan(plan, run);
    Execution execution = sweep_.execution;
    if (sensitivity_) check_sensitivity(plan, run, execution);

    EngineRunner runner(plan, run);
    execution.jobs = engine_.jobs(run, runner);
    execution.quiet = run.progress_every.has_value();
    check_execution(plan, execution);
    Result result = execute(plan, runner, execution);
    if (sensitivity_ && !result.sensitivity) {
      result.sensitivity = measure_sensitivity(plan, run, result, execution.jobs);
      if (execution.out) write_atomically(*execution.out, to_json_text(result));
    }
    return sweep_.finish(result);
  }

 private:
  // By default, a run is long enough to print a few progress lines.
  void choose_progress(Plan& plan, RunOptions& run) const {
    if (!progress_) return;
    run.progress_every = progress_;
    if (!plan.duration) plan.duration = 3 * *progress_;
    if (!sweep_.repeats) plan.repeats = 1;
  }

  void choose_counters(Plan& plan, RunOptions& run) const {
    if (!sweep_.counters) return;
    if (run.profile) {
      if (!sweep_.counters->empty())
        throw InputError("a simulated machine has a fixed set of counters; write --counters without a list");
      run.counters.emplace();
      return;
    }
    const std::string missing =
        explain_missing_counters(run.counters.emplace(resolve_counters(*sweep_.counters)));
    if (missing.empty()) return;
    print_warnings({missing});
    plan.provenance.counters_missing = missing;
  }

  static void check_sensitivity(const Plan& plan, const RunOptions& run, const Execution& execution) {
    if (!run.profile) throw InputError("--sensitivity needs a simulated machine; add --machine NAME");
    if (execution.shards > 1) throw InputError("--sensitivity needs the whole sweep; leave out --shard");
    if (plan.columns.size() < 2)
      throw InputError("--sensitivity examines the ratios between columns; give at least two --variants");
    check_sensitivity_size(plan, run);
  }

  EngineOptions engine_;
  SweepOptions sweep_;
  bool sensitivity_ = false;
  std::optional<Duration> progress_;
};

const RegisterCommand<SweepCommand> kSweepCommand(
    "sweep", "Measure variants at several client counts, on this host or a simulated machine");

}  // namespace
}  // namespace contend::cli
