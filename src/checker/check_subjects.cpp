#include "checker/check_subjects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "checker/choosers.hpp"
#include "checker/replay.hpp"
#include "checker/search.hpp"
#include "checker/subject_explanation.hpp"
#include "subjects/subject_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace checking {
namespace {

constexpr const char* kScenario = "clients";

// The rounds are divided among a file's subjects, with a minimum for each, so that a
// check takes only seconds.
constexpr std::uint64_t kRoundsOfFile = 160;
constexpr std::uint64_t kFewestRounds = 25;

class SubjectCheck {
 public:
  SubjectCheck(const CheckRequest& request, const std::string& cxxflags)
      : request_(request),
        cxxflags_(cxxflags),
        file_(subjects::compile_subjects(*request.experiment, cxxflags, instrument::Purpose::checking)) {
    for (const std::string& warning : file_.warnings) fmt::print(stderr, "contend: warning: {}\n", warning);
    const instrument::Image image(file_);
    for (const std::string& name : request.variants.empty() ? image.names() : request.variants) {
      if (std::ranges::count(names_, name) == 0) names_.emplace_back(image.definition(name).name);
    }
  }

  CheckReport run() {
    request_.replay ? replay() : search_all();
    if (file_.warnings.empty()) return report_;
    report_.remarks.emplace_back(
        report_.finding
            ? "The checker cannot see all that this file does, which may be the cause of this finding:"
            : "This pass is limited, because the checker cannot see all that this file does:");
    for (const std::string& warning : file_.warnings) report_.remarks.back() += "\n  " + warning;
    return report_;
  }

 private:
  void replay() {
    const Token token = parse_token(*request_.replay);
    if (names_.size() != 1 || token.scenario != kScenario)
      throw InputError(
          "--replay needs one subject and a token of its own; copy the whole command that a finding prints");
    report_.schedules = 1;
    report_.rows.push_back({kSubjectAxis, names_[0], kScenario, 1, -1});
    SubjectExecutor executor(file_, names_[0]);
    explain(executor, token.witness);
  }

  // Subjects are searched one after another, because a thread can hold only one subject at a time.
  void search_all() {
    const auto start = std::chrono::steady_clock::now();
    report_.exhaustive = request_.preemptions.has_value();
    for (std::size_t done = 0; done < names_.size() && !report_.finding; ++done) {
      CheckRequest part = request_;
      if (request_.budget) {
        const Duration left = *request_.budget - (std::chrono::steady_clock::now() - start);
        part.budget = std::max(0ns, left) / static_cast<int>(names_.size() - done);
      }
      if (request_.progress) {
        part.progress = [&](double share) {
          request_.progress((static_cast<double>(done) + share) / static_cast<double>(names_.size()));
        };
      }
      search_one(names_[done], part);
    }
    const std::span<const std::string> left = std::span(names_).subspan(report_.rows.size());
    if (!left.empty())
      report_.remarks.push_back(
          fmt::format("The check ended at this finding, before it came to {}.", fmt::join(left, ", ")));
  }

  void search_one(const std::string& name, const CheckRequest& request) {
    const Effort effort{std::max<std::uint64_t>(kFewestRounds, kRoundsOfFile / names_.size())};
    const SearchResult result = search(
        {{name}}, [&] { return std::make_unique<SubjectExecutor>(file_, name); }, request, effort);
    const Tally& tally = result.tallies.front();
    report_.rows.push_back({kSubjectAxis, name, kScenario, tally.schedules, tally.exhausted});
    report_.schedules += tally.schedules;
    report_.cpu_time += result.cpu_time;
    report_.exhaustive = report_.exhaustive && tally.exhausted == *request.preemptions;
    if (!result.hit) return;

    // Shrinking may mistake a long spin for an endless one. If its result passes, the original is explained.
    SubjectExecutor executor(file_, name);
    executor.set_purpose(RunPurpose::shrink);
    const Witness simplest = simplest_like(executor, result.hit->witness);
    executor.set_purpose(RunPurpose::check);
    if (explain(executor, simplest) || explain(executor, result.hit->witness)) return;
    throw Finding(
        fmt::format("a schedule of {} failed once and not again; does the subject depend on the values of "
                    "addresses, or on a source of randomness other than Client::random?",
                    name));
  }

  // Runs the witness once more, with a trace. Returns false if it passes.
  bool explain(SubjectExecutor& executor, const Witness& witness) {
    SubjectTrace trace;
    Scripted chooser(witness.schedule);
    const Outcome outcome = executor.run(witness.input_seed, chooser, &trace);
    report_.verdict = kVerdictNames[static_cast<std::size_t>(outcome.verdict)];
    if (request_.replay && !chooser.is_used_up()) report_.remarks.emplace_back(kStrayedFromToken);
    if (outcome.verdict == Verdict::ok) return false;

    SubjectPlaces places(file_, executor);
    CheckFinding& finding = report_.finding.emplace(
        explain_subject_finding(executor, places, trace, outcome, request_.whole_trace));
    const std::vector<int>& operations = executor.plot().operations;
    finding.variant = executor.definition().name;
    finding.scenario = kScenario;
    finding.scenario_summary =
        operations.empty()
            ? "none has started"
            : fmt::format("{} of them, with {} operations", operations.size(), fmt::join(operations, " + "));
    std::vector<std::string> words{"contend", "check", *request_.experiment, "--variants", finding.variant};
    if (!cxxflags_.empty()) words.push_back("--cxxflags=" + cxxflags_);
    words.insert(words.end(), {"--replay", token_text({kScenario, witness})});
    finding.replay = shell_line(words);

    std::string text = finding.message;
    for (const CheckFinding::Step& step : finding.steps) text += ' ' + step.action;
    if (const std::string legend = places.legend(text); !legend.empty()) report_.remarks.push_back(legend);
    return true;
  }

  const CheckRequest& request_;
  const std::string& cxxflags_;
  instrument::CompiledFile file_;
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
  return checking::SubjectCheck(request, cxxflags).run();
}

}  // namespace contend
