#include "commands/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "commands/check/check_output.hpp"
#include "commands/command.hpp"
#include "commands/engine_options.hpp"
#include "commands/result_output.hpp"
#include "commands/sweep_options.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "runs/progress.hpp"

namespace contend::cli {
namespace {

class CheckCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"EXPERIMENT", "", "The axis whose variants to check, such as wal, or release (default: every axis)",
         &request_.experiment},
        {"--variants", "A,B",
         "Variants, releases or combinations (default: all variants that are not marked unsafe)", &variants_},
        {"--with", "AXIS=VARIANT", "Fix another axis. May be repeated", &request_.with},
        {"--scenario", "NAME", "Only this scenario", &request_.scenario},
        {"--bug", "NAME", "Plant a bug, such as WAL-1; `contend list bugs` names them", &request_.bug},
        {"--weaken", "[=FILE:LINE]", "Drop each fence in turn, or with --weaken=FILE:LINE only that one",
         &weaken_},
        {"--budget", "TIME",
         "Search for at most this long, such as 10s or 1h, in place of a fixed amount of work", &budget_},
        {"--schedules", "N", "Try this many random schedules of each variant in each scenario", &schedules_},
        {"--exhaustive", "", "Try every schedule up to --preemptions (default --budget: 1min)", &exhaustive_},
        {"--preemptions", "N",
         "The most preemptions and stale loads in a schedule (default 2); implies --exhaustive",
         &preemptions_},
        {"--plots", "N", "How many plots of each scenario an exhaustive search covers (default 4)", &plots_},
        {"--seed", "N", "Decides the plots and the random schedules (default 1)", &seed_},
        {"--jobs", "N", "Threads to search with (default: one for each CPU)", &jobs_},
        {"--replay", "TOKEN", "Run the one schedule that a finding printed", &request_.replay},
        {"--trace", "", "Print every step of a finding, plain accesses included", &request_.whole_trace},
        format_option(&format_),
    };
  }

  std::string notes() const override {
    std::string text =
        "Examples:\n"
        "  contend check                       every variant that is not marked unsafe; about a minute\n"
        "  contend check --bug WAL-1           the segment switch that waits for itself\n"
        "  contend check --variants best       the variants of a release together\n"
        "  contend check lwlock --variants cas --scenario lock --exhaustive\n\n"
        "A plot is a number that decides a scenario's sizes and what each task does.\n\n"
        "Scenarios:";
    for (const ScenarioSummary& scenario : check_scenarios())
      text += fmt::format("\n  {:<14}{}", scenario.name, scenario.summary);
    return text;
  }

  ExitStatus run() override {
    const Format format = parse_format(format_);
    read_numbers();
    reject_conflicts();
    if (variants_) request_.variants = split(*variants_, ',');
    if (weaken_ && weaken_->empty()) {
      print_weakened_lines(with_progress(weaken_each_fence), format);
      return ExitStatus::done;
    }
    request_.weakened = weaken_;
    const CheckReport report = with_progress(check);
    print_check_report(report, request_, format);
    return report.finding ? ExitStatus::finding : ExitStatus::done;
  }

 private:
  static constexpr int kDefaultPreemptions = 2;
  static constexpr Duration kExhaustiveBudget = 1min;

  void read_numbers() {
    request_.jobs = parse_jobs(jobs_);
    if (seed_) request_.seed = parse_seed(*seed_);
    if (schedules_) request_.schedules = parse_integer("--schedules", *schedules_, 1, 1000000000000);
    if (plots_) request_.plots = static_cast<int>(parse_integer("--plots", *plots_, 1, 100000));
    if (exhaustive_) request_.preemptions = kDefaultPreemptions;
    if (preemptions_)
      request_.preemptions = static_cast<int>(parse_integer("--preemptions", *preemptions_, 0, 20));
    if (request_.preemptions) request_.budget = kExhaustiveBudget;
    if (budget_) request_.budget = parse_duration("--budget", *budget_, 1ms, 1000h);
  }

  void reject_conflicts() const {
    if (schedules_ && request_.preemptions)
      throw InputError(
          "--schedules bounds a random search; bound an exhaustive one with --preemptions or --budget");
    if (plots_ && !request_.preemptions)
      throw InputError("--plots is for an exhaustive search; add --exhaustive");
    if (request_.replay && (request_.preemptions || schedules_ || request_.scenario || weaken_ == ""))
      throw InputError(
          "--replay runs one schedule and searches nothing; give the command as the finding printed it");
  }

  template <class Report>
  Report with_progress(Report (*search)(const CheckRequest&)) const {
    Progress progress("check");
    CheckRequest request = request_;
    request.progress = [&](double share) { progress.advance_to(share); };
    return search(request);
  }

  CheckRequest request_;
  std::optional<std::string> variants_, weaken_, budget_, schedules_, preemptions_, plots_, seed_, jobs_;
  bool exhaustive_ = false;
  std::string format_ = "table";
};

const RegisterCommand<CheckCommand> kCheckCommand(
    "check", "Search schedules for a deadlock, a race or a broken invariant");

}  // namespace
}  // namespace contend::cli
