#include "checker/check.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "checker/engine_names.hpp"
#include "checker/replay.hpp"
#include "checker/search.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace checking {
namespace {

// The rounds for each variant. They depend on how many axes the request covers, and not on how
// many variants there are.
constexpr std::uint64_t kRoundsOnOneAxis = 1000;
constexpr std::uint64_t kRoundsInOneCombination = 500;
constexpr std::uint64_t kRoundsOnEveryAxis = 100;

constexpr std::uint64_t kSchedulesToMeetFences = 256;
constexpr double kRoundsForAFence = 600;

// Each variant's shares add up to 1.
double variants_in(const std::vector<Case>& cases) {
  double variants = 0;
  for (const Case& checked : cases) variants += checked.share;
  return variants;
}

Effort shared_out(double rounds, double sharers) {
  return {static_cast<std::uint64_t>(std::max(1L, std::lround(rounds / sharers)))};
}

std::uint64_t default_rounds(const std::vector<Case>& cases, const CheckRequest& request) {
  const auto is_on_first_axis = [&](const Case& checked) { return checked.axis == cases.front().axis; };
  if (std::ranges::all_of(cases, is_on_first_axis)) return kRoundsOnOneAxis;
  return request.variants.empty() ? kRoundsOnEveryAxis : kRoundsInOneCombination;
}

std::string assignment_of(const EngineConfig& config, const std::string& axis) {
  return fmt::format("{}={}", axis, spelling_of(chosen_variant(config, axis)));
}

std::string replay_command(const Case& checked, const Witness& witness) {
  const EngineConfig config = checked.config(witness.input_seed);
  std::vector<std::string> words{"contend", "check", checked.axis, "--variants",
                                 spelling_of(chosen_variant(config, checked.axis))};
  for (const auto& [axis, pick] : checked.picks) {
    if (axis != checked.axis) words.insert(words.end(), {"--with", assignment_of(config, axis)});
  }
  const InjectedFaults& faults = checked.faults;
  if (!faults.bug.empty()) words.insert(words.end(), {"--bug", faults.bug});
  if (faults.weakened_line != 0)
    words.push_back(fmt::format("--weaken={}:{}", faults.weakened_file.substr(1), faults.weakened_line));
  words.insert(words.end(), {"--replay", token_text({checked.scenario->name, witness})});
  return shell_line(words);
}

// Runs the witness once more, with a trace.
void explain(CheckReport& report, const Case& checked, const Witness& witness, bool whole_trace) {
  EngineExecutor executor({&checked, 1});
  Trace trace;
  Scripted chooser(witness.schedule);
  const Outcome outcome = executor.run(witness.input_seed, chooser, &trace);
  report.verdict = kVerdictNames[static_cast<std::size_t>(outcome.verdict)];
  if (!chooser.is_used_up()) report.remarks.emplace_back(kStrayedFromToken);
  if (outcome.verdict == Verdict::ok) return;

  EngineNames names(executor.harness(), trace);
  CheckFinding& finding =
      report.finding.emplace(explain_finding(executor.harness().machine, trace, outcome, names, whole_trace));
  const EngineConfig& config = executor.harness().config;
  const ScenarioInfo& scenario = *checked.scenario;
  finding.variant = assignment_of(config, checked.axis);
  for (const Axis& axis : axes()) {
    if (axis.name != checked.axis &&
        (scenario.is_for(axis.name) || std::ranges::count(scenario.touches, axis.name) > 0))
      finding.beside.push_back(assignment_of(config, axis.name));
  }
  finding.scenario = scenario.name;
  finding.scenario_summary = scenario.summary;
  finding.replay = replay_command(checked, witness);
}

CheckReport report_on(const std::vector<Case>& cases, const SearchResult& result,
                      const CheckRequest& request) {
  CheckReport report{.exhaustive = request.preemptions.has_value(), .cpu_time = result.cpu_time};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Tally& tally = result.tallies[i];
    report.schedules += tally.schedules;
    report.exhaustive = report.exhaustive && tally.exhausted == *request.preemptions;
    report.rows.push_back({cases[i].listed_axis(), cases[i].label(), cases[i].scenario->name, tally.schedules,
                           tally.exhausted});
  }
  if (!result.hit) return report;
  const Case& checked = cases[result.hit->checked];
  EngineExecutor executor({&checked, 1});
  // When each fence is dropped in turn, only the verdicts are shown, so the findings need not be simplified.
  const bool is_shown = checked.faults.weakened_line == 0 || request.weakened;
  explain(report, checked,
          (is_shown ? simplest_like : shrink)(executor, result.hit->witness, result.deadline_to_shrink),
          request.whole_trace);
  if (!report.finding) {
    throw Finding(
        fmt::format("a schedule of {} {} failed once and not again; does the variant keep state outside "
                    "the arena, or read a real clock?",
                    checked.axis, checked.subject().label()));
  }
  return report;
}

// Adds a remark if no schedule reached the injected bug or the weakened fence, since a
// pass then means little.
void remark_on_faults(CheckReport& report, const SearchResult& result, const CheckRequest& request) {
  const auto anywhere = [&](auto holds) {
    return std::any_of(result.tallies.begin(), result.tallies.end(), holds);
  };
  if (request.bug && !anywhere([](const Tally& tally) { return tally.met_bug; }))
    report.remarks.push_back(fmt::format("No schedule reached a step that {} breaks.", *request.bug));
  const auto meets_fence = [&](const Tally& tally) {
    return std::any_of(tally.fences.begin(), tally.fences.end(), [&](const std::string& source) {
      const std::string wanted = '/' + *request.weakened;
      return ('/' + source).ends_with(wanted) || wanted.ends_with('/' + source);
    });
  };
  if (request.weakened && !anywhere(meets_fence))
    report.remarks.push_back(fmt::format("No schedule met a fence at {}.", *request.weakened));
}

CheckReport replay(CheckRequest request) {
  const Token token = parse_token(*request.replay);
  request.scenario = token.scenario;
  const std::vector<Case> cases = select_cases(request).cases;
  for (const Deviation& deviation : token.witness.schedule) {
    if (deviation.choice.task >= CheckingMachine::kMaxEngineTasks)
      throw InputError("--replay: no scenario has that task; copy the whole command that a finding prints");
  }
  if (cases.size() != 1)
    throw InputError(
        "--replay needs one experiment and one variant; copy the whole command that a finding prints");
  CheckReport report{.schedules = 1};
  report.rows.push_back({cases[0].axis, cases[0].subject().label(), token.scenario, 1, -1});
  explain(report, cases[0], token.witness, request.whole_trace);
  return report;
}

bool is_in_scenario(const std::string& source) { return source.find("/scenario") != std::string::npos; }

// For each line that orders memory, the cases that reach it.
std::map<std::string, std::vector<Case>> meet_fences(CheckRequest request) {
  const std::vector<Case> cases = select_cases(request).cases;
  request.schedules = std::min(request.schedules.value_or(kSchedulesToMeetFences), kSchedulesToMeetFences);
  if (request.budget) *request.budget /= 2;
  request.preemptions.reset();
  request.progress = nullptr;
  const SearchResult result = search(cases, request, {.collects_fences = true});
  if (const CheckReport report = report_on(cases, result, request); report.finding) {
    throw Finding(fmt::format("there is a finding ({}) with every fence in place; see it with: {}",
                              report.verdict, report.finding->replay));
  }
  std::map<std::string, std::vector<Case>> reaching;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    for (const std::string& source : result.tallies[i].fences) {
      if (!is_in_scenario(source)) weaken_line(reaching[source].emplace_back(cases[i]).faults, source);
    }
  }
  return reaching;
}

}  // namespace
}  // namespace checking

CheckReport check(const CheckRequest& request) {
  using namespace checking;
  if (request.replay) return replay(request);
  const Selection selection = select_cases(request);
  const Effort effort{default_rounds(selection.cases, request), request.weakened.has_value()};
  const SearchResult result = search(selection.cases, request, effort);
  CheckReport report = report_on(selection.cases, result, request);
  if (report.finding) return report;
  report.remarks = selection.remarks;
  remark_on_faults(report, result, request);
  return report;
}

std::vector<WeakenedLine> weaken_each_fence(const CheckRequest& request) {
  using namespace checking;
  const auto start = std::chrono::steady_clock::now();
  const std::map<std::string, std::vector<Case>> reaching = meet_fences(request);
  CheckRequest each = request;
  each.progress = nullptr;
  std::vector<WeakenedLine> lines;
  for (const auto& [source, cases] : reaching) {
    if (request.budget) {
      const Duration left = *request.budget - (std::chrono::steady_clock::now() - start);
      each.budget = std::max(0ns, left) / static_cast<int>(reaching.size() - lines.size());
    }
    const CheckReport report =
        report_on(cases, search(cases, each, shared_out(kRoundsForAFence, variants_in(cases))), each);
    lines.push_back({source, report.verdict, report.schedules, report.finding ? report.finding->replay : ""});
    if (request.progress)
      request.progress(static_cast<double>(lines.size()) / static_cast<double>(reaching.size()));
  }
  return lines;
}

std::vector<ScenarioSummary> check_scenarios() {
  std::vector<ScenarioSummary> summaries;
  for (const checking::ScenarioInfo& scenario : checking::scenarios())
    summaries.push_back({scenario.name, scenario.summary});
  return summaries;
}

}  // namespace contend
