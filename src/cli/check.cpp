#include "checker/check.hpp"

#include <fmt/format.h>

#include "checker/check_output.hpp"
#include "cli/code_kind.hpp"
#include "cli/option_types.hpp"
#include "host/host.hpp"
#include "instrument/guard.hpp"
#include "runs/progress.hpp"

namespace contend::cli {
namespace {

class CheckCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"EXPERIMENT", "",
         "The experiment whose variants to check (default: every axis), a file of subjects, a program, or pg",
         &request_.experiment, listed_in("experiments")},
        {"--scenario", "NAME", "Run only this scenario", &request_.scenario, listed_in("scenarios")},
        {"--bug", "NAME", "Put a known bug into its variant; `contend list bugs` names them", &request_.bug,
         listed_in("bugs")},
        {"--weaken", "[=FILE:LINE]", "Remove each fence in turn, or only the one on the given line",
         &request_.weakened},
        {"--budget", "TIME",
         "Search for at most this long, such as 10s, instead of doing a fixed amount of work",
         duration_in(&request_.budget, 1ms, 1000h)},
        {"--schedules", "N", "Try this many random schedules of each variant in each scenario",
         integer_in(&request_.schedules, 1, 1000000000000), excludes("--exhaustive", "--preemptions")},
        {"--exhaustive", "", "Try every schedule within --preemptions, for up to --budget (default 1min)",
         &exhaustive_},
        {"--preemptions", "N",
         "Allow this many preemptions and stale loads (default 2); implies --exhaustive",
         integer_in(&request_.preemptions, 0, 20)},
        {"--plots", "N", "How many plots of each scenario an exhaustive search covers (default 4)",
         integer_in(&plots_, 1, 100000)},
        {"--operations", "N",
         "The most operations that a client of a subject makes in a plot (default 2560, or 8 if exhaustive)",
         integer_in(&request_.operations, 1, 100000)},
        {"--ignore-race", "FILE:LINE", "Go on past the races of this line of your code. May be repeated",
         &request_.ignored_races},
        seed_option(&request_.seed),
        {"--replay", "TOKEN", "Run only the schedule whose token a finding printed", &request_.replay,
         excludes("--exhaustive", "--preemptions", "--schedules", "--scenario")},
        {"--trace", "", "Print every step of a finding, including non-atomic accesses",
         &request_.whole_trace},
        format_option(&format_),
    };
    const std::vector<Option> of_kinds = code_.options();
    all.insert(all.begin() + 1, of_kinds.begin(), of_kinds.end());
    return all;
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend check                       check every variant not marked unsafe, and every release\n"
           "  contend check --bug WAL-1           find the segment switch that waits for itself\n"
           "  contend check --variants best       check the variants of a release together\n"
           "  contend check my_lock.cpp           check your own code; see docs/subjects.md\n"
           "  contend check pg --patch v3.patch   check real PostgreSQL; see docs/checking.md\n"
           "  contend check lwlock --variants cas --scenario lock --exhaustive\n\n"
           "A plot is one instance of a scenario: it fixes the sizes, and what each task does.\n"
           "`contend list scenarios` names the scenarios.";
  }

  ExitStatus run() override {
    complete_request();
    code_.shared.experiment = request_.experiment.value_or("");
    CodeKind& kind = code_.choose(given_options);
    if (request_.weakened == "") {
      request_.weakened.reset();
      print_weakened_lines(with_progress(kind, &CodeKind::weaken_each_fence), format_);
      return ExitStatus::done;
    }
    const CheckReport report = with_progress(kind, &CodeKind::check);
    print_check_report(report, request_, format_);
    return report.finding ? ExitStatus::finding : ExitStatus::done;
  }

 private:
  static constexpr int kDefaultPreemptions = 2;
  static constexpr Duration kExhaustiveBudget = 1min;

  void complete_request() {
    request_.jobs = code_.shared.jobs.value_or(usable_cpus());
    request_.plots = plots_.value_or(request_.plots);
    if (exhaustive_ && !request_.preemptions) request_.preemptions = kDefaultPreemptions;
    if (request_.preemptions && !request_.budget) request_.budget = kExhaustiveBudget;
    if (plots_ && !request_.preemptions)
      throw InputError("--plots applies only to an exhaustive search; add --exhaustive");
    if (request_.replay && request_.weakened == "")
      throw InputError(
          "with --replay, --weaken needs a line; copy the whole command that the finding printed");
  }

  template <class Answer>
  Answer with_progress(CodeKind& kind, Answer (CodeKind::*search)(CheckRequest&)) {
    // The clock starts with the search, so that the time of a build is not taken for part of it.
    std::optional<Progress> progress;
    request_.progress = [&](double share) {
      (progress ? *progress : progress.emplace("check")).advance_to(share);
    };
    Answer answer = (kind.*search)(request_);
    request_.progress = nullptr;
    instrument::admit_no_more_user_code();
    return answer;
  }

  CodeChoice code_{Question::check};
  CheckRequest request_;
  std::optional<int> plots_;
  bool exhaustive_ = false;
  Format format_ = Format::table;
};

const RegisterCommand<CheckCommand> kCheckCommand(
    "check", "Search schedules for a deadlock, a race or a broken invariant");

}  // namespace
}  // namespace contend::cli
