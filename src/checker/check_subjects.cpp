#include "checker/check_subjects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "checker/search.hpp"
#include "checker/subject_names.hpp"
#include "instrument/coverage.hpp"
#include "subjects/subject_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace checking {
namespace {

// The rounds are divided among a file's subjects, with a minimum for each, so that a
// check takes only seconds.
constexpr std::uint64_t kRoundsOfFile = 160;
constexpr std::uint64_t kFewestRounds = 25;
constexpr std::uint64_t kMaxWorkOfRound = 500000;

// Shortening a finding may take this much longer than the budget.
constexpr Duration kTimeToShrink = 500ms;

Deadline deadline_after(std::optional<Duration> budget) {
  return budget ? std::chrono::steady_clock::now() + *budget : Deadline::max();
}

class SubjectCheck {
 public:
  SubjectCheck(const CheckRequest& request, const std::string& cxxflags)
      : request_(request),
        cxxflags_(cxxflags),
        file_(subjects::compile_subjects(*request.experiment, cxxflags, instrument::Purpose::checking)) {
    for (const std::string& warning : file_.warnings) fmt::print(stderr, "contend: warning: {}\n", warning);
    const std::uint64_t no_progress = 0;
    ScheduleWatchdog watchdog(no_progress, deadline_);
    std::optional<instrument::Image> image;
    watch_building(watchdog, request, [&] { image.emplace(file_); });
    is_program_ = image->is_program();
    if (is_program_ && request.operations)
      throw InputError("--operations applies only to subjects; a program's own loops set its length");
    for (const std::string& name : request.variants.empty() ? image->names() : request.variants) {
      if (std::ranges::count(names_, name) == 0) names_.emplace_back(image->definition(name).name);
    }
  }

  CheckReport run() {
    request_.replay ? replay() : search_all();
    if (!request_.ignored_races.empty()) {
      report_.remarks.push_back(fmt::format("Races at {} were ignored. C++ leaves their effect undefined.",
                                            fmt::join(request_.ignored_races, ", ")));
    }
    report_.remarks.insert(report_.remarks.end(), file_.remarks.begin(), file_.remarks.end());
    if (!report_.finding && !request_.replay && file_.coverage != nullptr) list_unrun_lines();
    if (file_.warnings.empty()) return report_;
    report_.remarks.emplace_back(
        report_.finding
            ? "The checker cannot see all that this file does, which may be the cause of this finding:"
            : "This pass is limited, because the checker cannot see all that this file does:");
    for (const std::string& warning : file_.warnings) report_.remarks.back() += "\n  " + warning;
    return report_;
  }

 private:
  const char* scenario() const { return is_program_ ? "program" : "clients"; }

  void list_unrun_lines() {
    report_.unrun_lines = file_.coverage->unrun_lines();
    if (report_.unrun_lines->empty()) return;
    report_.remarks.push_back(
        fmt::format("No schedule ran these lines, so the pass says nothing of them: {}.",
                    fmt::join(*report_.unrun_lines, "; ")));
  }

  void replay() {
    const Token token = parse_token(*request_.replay);
    if (names_.size() != 1 || token.scenario != scenario())
      throw InputError(
          "--replay needs one subject and a token of its own; copy the whole command that a finding prints");
    report_.schedules = 1;
    report_.rows.push_back({kSubjectAxis, names_[0], scenario(), 1, -1});
    SubjectCase checked{file_, request_, names_[0], deadline_};
    SubjectExecutor executor(checked, RunPurpose::check);
    if (!explain(executor, token.witness) && !checked.saw_access) refuse_empty_pass();
  }

  // Subjects are searched one after another, because a thread can hold only one subject at a time.
  void search_all() {
    report_.exhaustive = request_.preemptions.has_value();
    std::vector<std::string> unseen;
    for (std::size_t done = 0; done < names_.size() && !report_.finding; ++done) {
      CheckRequest part = request_;
      if (is_program_) part.plots = 1;
      if (request_.budget) {
        const Duration left = deadline_ - std::chrono::steady_clock::now();
        part.budget = std::max(0ns, left) / static_cast<int>(names_.size() - done);
      }
      if (request_.progress) {
        part.progress = [&](double share) {
          request_.progress((static_cast<double>(done) + share) / static_cast<double>(names_.size()));
        };
      }
      if (!search_one(names_[done], part)) unseen.push_back(names_[done]);
    }
    if (const auto left = std::span(names_).subspan(report_.rows.size()); !left.empty()) {
      report_.remarks.push_back(
          fmt::format("The check ended at this finding, before it came to {}.", fmt::join(left, ", ")));
    }
    if (report_.finding) return;
    if (unseen.size() == names_.size()) refuse_empty_pass();
    if (!unseen.empty()) {
      report_.remarks.push_back(fmt::format(
          "No access to memory was seen in {}, so the pass says nothing of that.", fmt::join(unseen, ", ")));
    }
    for (int i = 0; request_.preemptions && !is_program_ && i < request_.plots; ++i) {
      SubjectPlot plot;
      draw_plot(plot, exhaustive_input(request_, i, plot_sizes(request_)), request_);
      report_.max_clients = std::max(report_.max_clients, static_cast<int>(plot.operations.size()));
      report_.max_operations = std::max(report_.max_operations, std::ranges::max(plot.operations));
    }
  }

  [[noreturn]] void refuse_empty_pass() const {
    if (request_.budget && report_.schedules <= static_cast<std::uint64_t>(request_.jobs))
      throw InputError(fmt::format("no schedule of {} was checked within --budget; raise it", file_.source));
    throw InputError(
        fmt::format("no access to memory was seen in {}, so nothing was checked; make sure that the code "
                    "shares data, and "
                    "that no attribute or flag turns off -fsanitize=thread",
                    file_.source));
  }

  // Returns whether the subject's accesses were seen.
  bool search_one(const std::string& name, CheckRequest request) {
    SubjectCase checked{file_, request_, name, deadline_after(request.budget)};
    const auto make_executor = [&] {
      return std::make_unique<SubjectExecutor>(
          checked, request.preemptions ? std::optional(RunPurpose::check) : std::nullopt);
    };
    const std::uint64_t rounds = std::max<std::uint64_t>(kFewestRounds, kRoundsOfFile / names_.size());
    SearchResult result;
    result.tallies.resize(1);
    if (request.budget != 0ns)
      result =
          search({{name}}, make_executor, request, {.rounds = rounds, .max_work = rounds * kMaxWorkOfRound});
    // Waiting for a hang may have taken the whole budget, but it does not take long a second time.
    if (ScheduleWatchdog::has_seen_hang() && !result.hit)
      result = search({{name}}, make_executor, {.schedules = 1000}, {});
    const Tally& tally = result.tallies.front();
    report_.rows.push_back({kSubjectAxis, name, scenario(), tally.schedules, tally.exhausted});
    report_.schedules += tally.schedules;
    report_.cpu_time += result.cpu_time;
    report_.exhaustive = report_.exhaustive && tally.exhausted == *request_.preemptions;
    if (!result.hit && !ScheduleWatchdog::has_seen_hang()) return checked.saw_access;

    // Shrinking may mistake a long spin for an endless one. If its result passes, the original is explained.
    checked.deadline = Deadline::max();
    SubjectExecutor executor(checked, RunPurpose::shrink);
    if (result.hit) {
      const Witness simplest = simplest_like(executor, result.hit->witness,
                                             request_.budget ? deadline_ + kTimeToShrink : deadline_);
      executor.set_purpose(RunPurpose::check);
      if (explain(executor, simplest) || explain(executor, result.hit->witness)) return true;
    }
    throw Finding(
        fmt::format("a schedule of {} failed once and not again; does the subject depend on the values of "
                    "addresses, or on a source of randomness other than Client::random?",
                    name));
  }

  // Runs the witness once more, with a trace. Returns false if it passes.
  bool explain(SubjectExecutor& executor, const Witness& witness) {
    Trace trace;
    trace.find_caller = [&](const void* code) { return executor.debug_info().users_call(code); };
    Scripted chooser(witness.schedule);
    const Outcome outcome = executor.run(witness.input_seed, chooser, &trace);
    report_.verdict = kVerdictNames[static_cast<std::size_t>(outcome.verdict)];
    if (request_.replay && !chooser.is_used_up()) report_.remarks.emplace_back(kStrayedFromToken);
    if (outcome.verdict == Verdict::ok) return false;

    SubjectNames names(executor, trace);
    const SubjectMachine& machine = executor.machine();
    CheckFinding& finding =
        report_.finding.emplace(explain_finding(machine, trace, outcome, names, request_.whole_trace));
    if (outcome.verdict == Verdict::race) {
      const Accessor& earlier = machine.race().earlier;
      const Event& later = trace.events.back();
      const bool is_earlier = later.is_atomic() || (!earlier.is_atomic && !earlier.writes);
      const std::string line = names.line_of(is_earlier ? earlier.code : later.access.code);
      if (line.find(':') != std::string::npos)
        finding.message += fmt::format("; if it is harmless, --ignore-race {} goes on past it", line);
    }
    const std::vector<int>& operations = executor.plot().operations;
    finding.variant = machine.subject.definition->name;
    finding.scenario = scenario();
    finding.scenario_summary =
        is_program_ ? "main and its threads"
        : operations.empty()
            ? "none has started"
            : fmt::format("{} of them, with {} operations", operations.size(), fmt::join(operations, " + "));
    finding.replay = replay_command(finding.variant, witness);

    std::string text = finding.message;
    for (const CheckFinding::Step& step : finding.steps) text += ' ' + step.action;
    if (const std::string legend = names.legend(text); !legend.empty()) report_.remarks.push_back(legend);
    return true;
  }

  std::string replay_command(const std::string& name, const Witness& witness) const {
    std::vector<std::string> words{"contend", "check", *request_.experiment};
    if (!is_program_) words.insert(words.end(), {"--variants", name});
    if (!cxxflags_.empty()) words.push_back("--cxxflags=" + cxxflags_);
    if (request_.operations)
      words.insert(words.end(), {"--operations", std::to_string(*request_.operations)});
    for (const std::string& line : request_.ignored_races) words.insert(words.end(), {"--ignore-race", line});
    words.insert(words.end(), {"--replay", token_text({scenario(), witness})});
    return shell_line(words);
  }

  const CheckRequest& request_;
  const std::string& cxxflags_;
  instrument::CompiledFile file_;
  const Deadline deadline_ = deadline_after(request_.budget);  // Compiling does not count.
  bool is_program_ = false;
  std::vector<std::string> names_;
  CheckReport report_;
};

}  // namespace
}  // namespace checking

CheckReport check_subjects(const CheckRequest& request, const std::string& cxxflags) {
  const std::pair<const char*, bool> engine_options[]{{"--with", !request.with.empty()},
                                                      {"--scenario", request.scenario.has_value()},
                                                      {"--bug", request.bug.has_value()},
                                                      {"--weaken", request.weakened.has_value()}};
  for (const auto& [option, is_given] : engine_options) {
    if (is_given)
      throw InputError(fmt::format(
          "{} applies only to the engine's variants; leave it out to check a file of subjects", option));
  }
  for (const std::string& line : request.ignored_races) checking::parse_source_line("--ignore-race", line);
  return checking::SubjectCheck(request, cxxflags).run();
}

}  // namespace contend
