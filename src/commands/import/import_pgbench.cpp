// Sorts the pgbench runs of one text into columns, and says when pooling them looks wrong.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "commands/import/import_series.hpp"

namespace contend {
namespace {

using UsableRuns = std::vector<const PgbenchRun*>;

// Repeats seldom differ by more than this.
constexpr double kSuspectSpread = 1.5;

template <class Property>
std::size_t count_distinct(const UsableRuns& runs, Property property) {
  std::set<std::string> values;
  for (const PgbenchRun* run : runs) values.insert(property(*run));
  return values.size();
}

std::vector<std::string> varying_settings(const UsableRuns& runs) {
  std::map<std::string, std::set<std::string>> values;
  for (const PgbenchRun* run : runs) {
    for (const auto& [name, value] : run->settings) values[name].insert(value);
  }
  std::vector<std::string> names;
  for (const auto& [name, seen] : values) {
    if (seen.size() > 1) names.push_back(name);
  }
  return names;
}

// By the titles between them and the settings that differ; failing those, by the order at each client count.
std::vector<std::string> group_labels(const UsableRuns& runs) {
  const bool titled = count_distinct(runs, [](const PgbenchRun& run) { return run.heading; }) > 1;
  const std::vector<std::string> varying = varying_settings(runs);
  std::map<int, int> seen;
  std::vector<std::string> labels;
  for (const PgbenchRun* run : runs) {
    std::vector<std::string> parts;
    if (titled && !run->heading.empty()) parts.push_back(run->heading);
    for (const std::string& name : varying) {
      if (run->settings.contains(name)) parts.push_back(name + "=" + run->settings.at(name));
    }
    if (!titled && varying.empty()) parts.push_back(fmt::format("#{}", ++seen[run->clients]));
    labels.push_back(fmt::format("{}", fmt::join(parts, " ")));
  }
  return labels;
}

void warn_of_pooling(SourceContents& contents, const UsableRuns& runs, const std::string& source) {
  if (const std::vector<std::string> varying = varying_settings(runs); !varying.empty()) {
    contents.warnings.push_back(
        fmt::format("{}: its runs differ in {}, yet form one column; --split separates them", source,
                    fmt::join(varying, " and ")));
  }
  std::map<std::pair<int, std::string>, Interval> ranges;
  for (const PgbenchRun* run : runs) {
    const double tps = *run->run.tps;
    Interval& range = ranges.try_emplace({run->clients, run->kind}, Interval{tps, tps}).first->second;
    range = {std::min(range.low, tps), std::max(range.high, tps)};
  }
  const auto widest = std::max_element(ranges.begin(), ranges.end(), [](auto& a, auto& b) {
    return a.second.high / a.second.low < b.second.high / b.second.low;
  });
  const auto stem = [](const PgbenchRun& run) {  // "run 1" and "run 2" are alike
    std::string heading = run.heading;
    std::erase_if(heading, is_digit);
    return heading;
  };
  if (widest->second.high > kSuspectSpread * widest->second.low) {
    contents.warnings.push_back(
        fmt::format("{}: the runs at {} clients disagree, from {:.1f} to {:.1f} tps, "
                    "and may not be repeats but different machines or settings; "
                    "--split gives each group its own column",
                    source, widest->first.first, widest->second.low, widest->second.high));
    contents.notes.push_back(source + ": runs that disagree widely are pooled as repeats.");
  } else if (ranges.size() < runs.size() && count_distinct(runs, stem) > 1) {
    contents.warnings.push_back(
        fmt::format("{}: runs under different titles ('{}', '{}') are pooled as repeats; --split gives each "
                    "title its own column",
                    source, runs.front()->heading, runs.back()->heading));
  }
}

// Each doubt once, however many runs share it.
void report_doubts(SourceContents& contents, const UsableRuns& runs, const std::string& source) {
  std::map<std::string, std::vector<int>> lines;
  for (const PgbenchRun* run : runs) {
    for (const std::string& doubt : run->doubts) lines[doubt].push_back(run->line);
  }
  for (const auto& [doubt, numbers] : lines) {
    const std::string more = numbers.size() > 1 ? fmt::format(" and {} more", numbers.size() - 1) : "";
    contents.warnings.push_back(
        fmt::format("{}, the run at line {}{}: {}", source, numbers.front(), more, doubt));
  }
}

void mark_kinds(SourceContents& contents, const UsableRuns& runs, const std::string& source) {
  for (const auto& [kind, meaning] :
       Choices{{"rate-limited", "rate-limited (-R), so the figure is not a capacity"},
               {"reconnecting",
                "made with a reconnection for each transaction (-C), so not comparable with other runs"}}) {
    if (std::none_of(runs.begin(), runs.end(), [&, &kind = kind](auto* run) { return run->kind == kind; }))
      continue;
    contents.warnings.push_back(fmt::format("{}: {}", source, meaning));
    contents.notes.push_back(contents.warnings.back() + ".");
  }
}

}  // namespace

void add_pgbench_runs(SourceContents& contents, const std::vector<PgbenchRun>& runs,
                      const std::string& source, bool split) {
  UsableRuns usable;
  for (const PgbenchRun& run : runs) {
    if (run.run.failure.empty()) {
      usable.push_back(&run);
    } else {
      contents.rejections.push_back(
          fmt::format("{}, the run at line {} is left out: {}", source, run.line, run.run.failure));
    }
  }
  if (usable.empty()) return;
  report_doubts(contents, usable, source);
  mark_kinds(contents, usable, source);
  if (!split) warn_of_pooling(contents, usable, source);

  const bool mixed = count_distinct(usable, [](const PgbenchRun& run) { return run.kind; }) > 1;
  const std::vector<std::string> labels =
      split ? group_labels(usable) : std::vector<std::string>(usable.size());
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < usable.size(); ++i) {
    const PgbenchRun& run = *usable[i];
    const std::string label = mixed && !run.kind.empty()
                                  ? fmt::format("{}{}({})", labels[i], labels[i].empty() ? "" : " ", run.kind)
                                  : labels[i];
    const auto [position, is_new] = positions.try_emplace(label, contents.series.size());
    if (is_new)
      contents.series.push_back(
          {.label = label, .needs_source_name = labels[i].empty() || labels[i][0] == '#'});
    contents.series[position->second].add(run.clients, run.run, run.settings);
  }
}

}  // namespace contend
