#include <filesystem>
#include <set>

#include "commands/engine_options.hpp"
#include "commands/report/report_launcher.hpp"
#include "commands/result_output.hpp"
#include "commands/sweep_options.hpp"
#include "commands/profile/output.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class ProfileCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all = engine_.options();
    all.push_back(
        {"--clients", "LIST", "Client counts (default: twice the machine's CPUs)", &sweep_.clients});
    const std::set<std::string> as_in_sweep{"--workload", "--set",    "--duration", "--warmup",
                                            "--seed",     "--format", "--report"};
    for (Option& option : sweep_.options()) {
      if (as_in_sweep.contains(option.names)) all.push_back(std::move(option));
    }
    all.push_back({"--out", "FILE", "Also save the JSON profile there, for `contend report`", &sweep_.out});
    all.push_back({"--folded", "FILE", "Also write folded stacks there, for a flame graph", &folded_});
    all.push_back({"--trace", "FILE", "Also write a timeline there, which Perfetto opens", &trace_});
    all.push_back({"--force", "", "Replace existing files", &sweep_.force});
    return all;
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend profile retag --machine xeon-8354h-2s --clients 191\n"
           "  contend profile clock --variants spinlock --machine server-4s-128t --clients 496\n"
           "  contend profile wal --variants slots:8 --folded wal.folded --trace wal.trace.json\n\n"
           "Without --variants, the experiment's first two are profiled and compared; of `release`, the last "
           "two.\n"
           "A simulated profile is exact, and its run is the first repeat of the same sweep.\n"
           "A native run lasts 1s by default.";
  }

  ExitStatus run() override {
    RunOptions run;
    Plan plan =
        engine_.draft(sweep_.workload, sweep_.assignments, run, profiler::default_pair(engine_.experiment()));
    profiler::default_to_profiling(plan, run);
    sweep_.apply(plan, command_line);
    finish_plan(plan, run);
    check_files();

    EngineRunner runner(plan, run);
    const profiler::Profiles profiles =
        profiler::take_profiles(plan, runner, engine_.jobs(run, runner), trace_.has_value());
    const std::string document = profiler::profile_document(profiles);
    // The files come first: a pipe that is closed early, as by `head`, ends the process.
    if (sweep_.out) write_atomically(*sweep_.out, document);
    if (folded_) write_atomically(*folded_, profiler::folded_stacks(profiles));
    if (trace_) write_atomically(*trace_, profiler::trace_events(profiles));
    print_text(profiler::render_profiles(profiles, parse_format(sweep_.format)));
    if (sweep_.report) write_own_report(*sweep_.report, sweep_.out, "profile.json", document);
    return has_failed_runs(profiles.sweep) ? ExitStatus::finding : ExitStatus::done;
  }

 private:
  void check_files() const {
    std::set<std::filesystem::path> seen;
    for (const std::optional<std::string>& file : {sweep_.out, folded_, trace_}) {
      if (!file) continue;
      require_writable(*file, sweep_.force);
      if (!seen.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(*file))).second)
        throw InputError(abbreviate(*file) + " is named twice; give --out, --folded and --trace a file each");
    }
  }

  EngineOptions engine_;
  SweepOptions sweep_;
  std::optional<std::string> folded_;
  std::optional<std::string> trace_;
};

const RegisterCommand<ProfileCommand> kProfileCommand("profile",
                                                      "Show where the time goes, and who waits for whom");

}  // namespace
}  // namespace contend::cli
