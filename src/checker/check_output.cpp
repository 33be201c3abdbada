#include "checker/check_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "checker/cases.hpp"
#include "checker/check_subjects.hpp"
#include "runs/build_info.hpp"
#include "support/json.hpp"
#include "support/json_text.hpp"
#include "support/printing.hpp"
#include "support/text.hpp"
#include "view/mail.hpp"

namespace contend::cli {
namespace {

bool is_of_subjects(const CheckReport& report) {
  return !report.rows.empty() && report.rows.front().axis == kSubjectAxis;
}

bool is_of_postgres(const CheckReport& report) {
  return !report.rows.empty() && report.rows.front().axis == kBuildAxis;
}

void add_finding_json(Json& document, const CheckFinding& finding) {
  document.update({{"message", finding.message},
                   {"variant", finding.variant},
                   {"beside", finding.beside},
                   {"scenario", finding.scenario},
                   {"replay", finding.replay},
                   {"tasks", Json::array()},
                   {"steps", Json::array()}});
  for (const CheckFinding::TaskSummary& task : finding.tasks) {
    document["tasks"].push_back({{"name", task.name},
                                 {"role", task.role},
                                 {"state", task.state},
                                 {"holds", task.holds},
                                 {"awaits", task.awaits.empty() ? Json() : Json(task.awaits)}});
    if (!task.stack.empty())
      document["tasks"].back().update({{"statement", task.statement}, {"stack", task.stack}});
  }
  if (finding.unpatched_fails) document["unpatched_fails"] = *finding.unpatched_fails;
  for (const CheckFinding::Step& step : finding.steps) {
    document["steps"].push_back(
        {{"task", step.task}, {"source", step.source}, {"action", step.action}, {"scope", step.scope}});
  }
}

Json check_report_json(const CheckReport& report, const CheckRequest& request) {
  Json document = {
      {"verdict", report.verdict}, {"schedules", report.schedules}, {"exhaustive", report.exhaustive}};
  if (request.preemptions) document.update({{"preemptions", *request.preemptions}, {"plots", request.plots}});
  if (report.max_operations > 0)
    document.update({{"clients", report.max_clients}, {"operations", report.max_operations}});
  if (!request.ignored_races.empty()) document["ignored_races"] = request.ignored_races;
  if (request.bug) document["bug"] = *request.bug;
  if (report.finding) add_finding_json(document, *report.finding);
  if (report.unrun_lines) document["unrun_lines"] = *report.unrun_lines;
  document["remarks"] = report.remarks;
  for (const CheckReport::Row& row : report.rows) {
    Json searched = {{"axis", row.axis},
                     {"variant", row.variant},
                     {"scenario", row.scenario},
                     {"schedules", row.schedules}};
    if (request.preemptions)
      searched["exhausted_preemptions"] = row.exhausted < 0 ? Json() : Json(row.exhausted);
    document["searched"].push_back(searched);
  }
  return document;
}

std::string process_text(CheckFinding::TaskSummary task, bool whole_trace) {
  constexpr std::size_t kShownFrames = 12;
  if (!whole_trace && task.stack.size() > kShownFrames + 1) {
    task.stack[kShownFrames] = fmt::format("and {} more", task.stack.size() - kShownFrames);
    task.stack.resize(kShownFrames + 1);
  }
  std::string text;
  if (!task.statement.empty()) text += fmt::format("      runs   {}\n", task.statement);
  if (!task.holds.empty()) text += fmt::format("      holds  {}\n", fmt::join(task.holds, "\n             "));
  if (!task.awaits.empty()) text += fmt::format("      awaits {}\n", task.awaits);
  return text + fmt::format("      stack  {}\n", fmt::join(task.stack, "\n             "));
}

std::string finding_text(const CheckReport& report, const CheckRequest& request) {
  const CheckFinding& finding = *report.finding;
  std::string text =
      fmt::format("{}: {}\n\n  {:<10}{}\n", report.verdict, finding.message,
                  is_of_subjects(report) || is_of_postgres(report) ? report.rows.front().axis : "variant",
                  finding.variant);
  if (!finding.beside.empty()) text += fmt::format("  beside    {}\n", fmt::join(finding.beside, " "));
  if (request.bug) {
    const Bug& bug = *checking::find_bug(*request.bug).second;
    text += fmt::format("  bug       {} ({}): {}\n", bug.name, bug.origin, bug.summary);
  }
  if (request.weakened) text += fmt::format("  weakened  {}\n", *request.weakened);
  text += fmt::format("  scenario  {}: {}\n", finding.scenario, finding.scenario_summary);
  text += fmt::format("  found     {}\n",
                      request.replay ? "by replay" : "in " + counted(report.schedules, "schedule"));

  if (!finding.tasks.empty()) text += "\nWho holds and who awaits what\n";
  for (const CheckFinding::TaskSummary& task : finding.tasks) {
    text += fmt::format("  {} ({}): {}\n", task.name, task.role, task.state);
    if (!task.stack.empty() && (!task.is_idle || request.whole_trace))
      text += process_text(task, request.whole_trace);
    if (!task.stack.empty()) continue;
    if (!task.holds.empty()) text += fmt::format("      holds  {}\n", fmt::join(task.holds, ", "));
    if (!task.awaits.empty()) text += fmt::format("      awaits {}\n", task.awaits);
  }

  if (!finding.steps.empty()) {
    text += !is_of_postgres(report)
                ? (request.whole_trace ? "\nInterleaving\n"
                                       : "\nInterleaving, shortened (--trace prints all of it)\n")
            : request.whole_trace ? "\nThe last steps on words that several processes use\n"
                                  : "\nThe last steps on the words in question (--trace prints more)\n";
  }
  std::size_t width = 0;
  for (const CheckFinding::Step& step : finding.steps) width = std::max(width, step.source.size());
  std::string scope;
  for (const CheckFinding::Step& step : finding.steps) {
    const bool enters =
        !step.source.empty() && std::exchange(scope, step.scope) != step.scope && !scope.empty();
    text += fmt::format("  {}  {:<{}}  {}{}\n", step.task, step.source, width, step.action,
                        enters ? "  [" + scope + "]" : "");
  }
  for (const std::string& remark : report.remarks) text += '\n' + remark + '\n';
  return text + fmt::format("\nReplay it with:\n  {}\n", finding.replay);
}

std::string extent_of_search(const CheckReport& report, const CheckRequest& request) {
  if (request.replay) return "Only the replayed schedule was run.";
  if (!request.preemptions) return "The search was random, not exhaustive: other schedules may still fail.";
  const bool of_subjects = is_of_subjects(report);
  std::string bound = "up to " + counted(*request.preemptions, "preemption");
  if (!of_subjects) bound += fmt::format(" on {} of each scenario", counted(request.plots, "plot"));
  if (report.max_operations > 0) {
    bound += fmt::format(" on {} of each subject, with at most {} clients and {} for each",
                         counted(request.plots, "plot"), report.max_clients,
                         counted(report.max_operations, "operation"));
  }
  if (report.exhaustive) return fmt::format("The search was exhaustive {}.", bound);
  return fmt::format("The search was not exhaustive {}: the time ran out. Raise --budget, or {}.", bound,
                     of_subjects ? "lower --preemptions" : "choose a --scenario");
}

std::string pass_title(const CheckReport& report) {
  return fmt::format("ok: no violation in {}", counted(report.schedules, "schedule"));
}

std::string exhausted_text(const CheckReport::Row& row) {
  return row.exhausted < 0 ? "" : counted(row.exhausted, "preemption");
}

TextTable subjects_pass_table(const CheckReport& report, const CheckRequest& request) {
  TextTable table{.title = pass_title(report),
                  .headings = {report.rows.front().axis, "schedules"},
                  .footnotes = {extent_of_search(report, request)}};
  if (request.preemptions) table.headings.emplace_back("exhausted up to");
  for (const CheckReport::Row& row : report.rows) {
    table.rows.push_back({row.variant, std::to_string(row.schedules)});
    if (request.preemptions) table.rows.back().push_back(exhausted_text(row));
    if (row.schedules == 0)
      table.footnotes.push_back(fmt::format("{} was not tried; raise --budget.", row.variant));
  }
  table.footnotes.insert(table.footnotes.end(), report.remarks.begin(), report.remarks.end());
  return table;
}

// A row for each variant, or for each of its scenarios where they differ in more than a count.
TextTable pass_table(const CheckReport& report, const CheckRequest& request) {
  TextTable table{.title = pass_title(report),
                  .headings = {"axis", "variant", "scenarios", "schedules"},
                  .footnotes = {extent_of_search(report, request)}};
  if (request.preemptions) table.headings = {"axis", "variant", "scenario", "schedules", "exhausted up to"};
  std::map<std::pair<std::string, std::string>, std::vector<CheckReport::Row>> variants;
  for (const CheckReport::Row& row : report.rows) variants[{row.axis, row.variant}].push_back(row);
  for (const auto& [variant, rows] : variants) {
    std::vector<std::string> scenarios;
    std::uint64_t schedules = 0;
    for (const CheckReport::Row& row : rows) {
      if (row.schedules > 0) scenarios.push_back(row.scenario);
      schedules += row.schedules;
      if (!request.preemptions) continue;
      table.rows.push_back(
          {row.axis, row.variant, row.scenario, std::to_string(row.schedules), exhausted_text(row)});
    }
    if (request.preemptions) continue;
    table.rows.push_back({variant.first, variant.second, fmt::format("{}", fmt::join(scenarios, " ")),
                          std::to_string(schedules)});
  }
  const auto untried = std::count_if(report.rows.begin(), report.rows.end(),
                                     [](const CheckReport::Row& row) { return row.schedules == 0; });
  if (untried > 0) {
    table.footnotes.push_back(
        fmt::format("{} of {} pairs of a variant and a scenario were not tried; raise --budget.", untried,
                    report.rows.size()));
  }
  table.footnotes.insert(table.footnotes.end(), report.remarks.begin(), report.remarks.end());
  return table;
}

}  // namespace

void print_check_report(const CheckReport& report, const CheckRequest& request, Format format) {
  if (format == Format::mail) print_text(fmt::format("Checked by {}.\n\n", describe_build(build_info())));
  if (format == Format::json) {
    print_text(json_page(check_report_json(report, request)));
  } else if (!report.finding) {
    print_text(render((is_of_subjects(report) || is_of_postgres(report) ? subjects_pass_table : pass_table)(
                          report, request),
                      format));
  } else if (format == Format::csv) {
    const CheckFinding& finding = *report.finding;
    print_text(render({.headings = {"verdict", "variant", "scenario", "schedules", "message", "replay"},
                       .rows = {{report.verdict, finding.variant, finding.scenario,
                                 std::to_string(report.schedules), finding.message, finding.replay}}},
                      format));
  } else {
    const char* fence = format == Format::markdown ? "```\n" : "";
    fmt::print("{0}{1}{0}", fence, finding_text(report, request));
  }
  if (report.cpu_time < 500ms) return;
  std::fflush(stdout);
  fmt::print(stderr, "check: {:.1f} s of CPU, {:.0f} schedules a second on each core\n",
             to_seconds(report.cpu_time),
             static_cast<double>(report.schedules) / to_seconds(report.cpu_time));
}

void print_weakened_lines(const std::vector<WeakenedLine>& lines, Format format) {
  Json document = {
      {"verdict", "ok"}, {"schedules", 0}, {"unnoticed", Json::array()}, {"fences", Json::array()}};
  TextTable table{.title = "Each fence, acquiring load and releasing store, dropped in turn",
                  .headings = {"line", "without it", "schedules"}};
  std::uint64_t schedules = 0;
  for (const WeakenedLine& line : lines) {
    const bool noticed = !line.replay.empty();
    schedules += line.schedules;
    if (!noticed) document["unnoticed"].push_back(line.source);
    document["fences"].push_back({{"source", line.source},
                                  {"verdict", line.verdict},
                                  {"schedules", line.schedules},
                                  {"replay", noticed ? Json(line.replay) : Json()}});
    table.rows.push_back({line.source, noticed ? line.verdict : "UNNOTICED", std::to_string(line.schedules)});
  }
  document["schedules"] = schedules;
  if (format == Format::json) return print_text(json_page(document));
  table.footnotes = {
      fmt::format("The loss of {} of these {} went unnoticed. A quiet search is no reason to remove one.",
                  document["unnoticed"].size(), lines.size()),
      "--weaken=LINE shows what happens without one of them."};
  print_text(render(table, format));
}

}  // namespace contend::cli
