#include <filesystem>
#include <set>

#include "cli/code_kind.hpp"
#include "cli/result_output.hpp"
#include "cli/sweep_options.hpp"
#include "instrument/guard.hpp"
#include "profiler/output.hpp"
#include "profiler/what_if.hpp"
#include "report/report_launcher.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class ProfileCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all = code_.options();
    all.insert(all.begin(),
               {"EXPERIMENT", "",
                "An experiment that `contend list experiments` names, a C++ file of subjects, or pg",
                &code_.shared.experiment, listed_in("experiments")});
    const std::set<std::string> as_in_sweep{"--clients", "--workload", "--set",   "--duration", "--warmup",
                                            "--seed",    "--format",   "--force", "--report",   "--rate"};
    for (Option& option : sweep_.options()) {
      if (as_in_sweep.contains(option.names)) all.push_back(std::move(option));
    }
    all.push_back({"--what-if", "",
                   "Simulate again with each leading lock held half as long, and rank the gains", &what_if_});
    all.push_back(
        {"--advice", "", "Try the releases, variants and settings that bear on the leading lock", &advice_});
    all.push_back(
        {"--out", "FILE", "Also save the profile to this file as JSON, for `contend report`", &out_});
    all.push_back({"--folded", "FILE", "Also write folded stacks to this file, for a flame graph", &folded_});
    all.push_back({"--trace", "FILE", "Also write a timeline to this file, for Perfetto", &trace_});
    return all;
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend profile retag --machine xeon-8354h-2s --clients 191\n"
           "  contend profile clock --variants spinlock --machine server-4s-128t --clients 496\n"
           "  contend profile release --variants pg16 --workload tpcb --machine xeon-8354h-2s --what-if "
           "--advice\n"
           "  contend profile wal --variants slots:8 --folded wal.folded --trace wal.trace.json\n"
           "  contend profile pg --patch v3.patch --machine xeon-8354h-2s --set scale=100 --report out\n"
           "  contend profile pg --setup schema.sql --script mine.sql --machine epyc-9654-1s --clients 64\n\n"
           "By default, two of the experiment's columns are profiled and compared, "
           "with twice as many clients\n"
           "as the machine has CPUs. A native run lasts 1s by default. "
           "A simulated profile is exact, and with\n"
           "--duration its run is the first repeat of the same sweep.\n"
           "pg is real PostgreSQL, with the columns, workloads and settings of `contend pg`. It needs "
           "--machine.";
  }

  ExitStatus run() override {
    const profiler::Profiles profiles = take_profiles();
    instrument::admit_no_more_user_code();
    const std::string document = profiler::profile_document(profiles);
    // The files are written first, because printing to a pipe that `head` has closed ends the process.
    if (out_) write_atomically(*out_, document);
    if (folded_) write_atomically(*folded_, profiler::folded_stacks(profiles));
    if (trace_) write_atomically(*trace_, profiler::trace_events(profiles));
    print_text(profiler::render_profiles(profiles, sweep_.format));
    if (sweep_.format == Format::csv) print_notes_aside(profiles.sweep);
    if (sweep_.report) own_report().write(document);
    return has_failed_runs(profiles.sweep) ? ExitStatus::finding : ExitStatus::done;
  }

 private:
  profiler::Profiles take_profiles() {
    const std::unique_ptr<profiler::Target> target = code_.choose(given_options).profile(sweep_.request());
    Plan plan = target->draft();
    sweep_.apply(plan, command_line);
    check_files();
    target->sweep().complete(plan, {});
    if (what_if_) check_reruns("--what-if", plan);
    if (advice_) check_advice(*target, plan);

    profiler::Profiles profiles = profiler::take_profiles(plan, target->sweep(), trace_.has_value());
    for (profiler::Profile& profile : profiles.runs) {
      if (what_if_ && profile.tps)
        profile.what_if = profiler::halve_leading_locks(profile, plan, target->sweep());
      if (advice_ && profile.tps) profile.advice = target->advice(profile, plan);
    }
    return profiles;
  }

  static void check_reruns(const std::string& option, const Plan& plan) {
    if (plan.origin != "simulated")
      throw InputError(option + " needs a simulated machine; add --machine NAME, such as xeon-8354h-2s");
    for (const Column& column : plan.columns) {
      if (column.settings.contains("rate") && std::stod(column.settings.at("rate")) > 0)
        throw InputError(option + " compares throughputs, which a rate holds fixed; leave out the rate");
    }
  }

  void check_advice(const profiler::Target& target, const Plan& plan) const {
    target.check_advice();
    if (sweep_.format == Format::csv && !out_ && !sweep_.report)
      throw InputError("CSV holds only the locks, and no advice; choose another --format, or add --out FILE");
    check_reruns("--advice", plan);
  }

  OwnReport own_report() const { return {sweep_.report.value(), "profile", out_, sweep_.execution.force}; }

  void check_files() const {
    if (sweep_.report) own_report().check();
    std::set<std::filesystem::path> seen;
    for (const std::optional<std::string>& file : {out_, folded_, trace_}) {
      if (!file) continue;
      require_writable(*file, sweep_.execution.force);
      if (!seen.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(*file))).second)
        throw InputError(abbreviate(*file) +
                         " is named twice; give --out, --folded and --trace different files");
    }
  }

  CodeChoice code_{Question::profile};
  SweepOptions sweep_;
  std::optional<std::string> out_, folded_, trace_;
  bool what_if_ = false;
  bool advice_ = false;
};

const RegisterCommand<ProfileCommand> kProfileCommand("profile",
                                                      "Show where the time goes, and who waits for whom");

}  // namespace
}  // namespace contend::cli
