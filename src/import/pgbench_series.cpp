// Sorts the pgbench runs of one text into series, and warns when they may not be repeats of each other.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "import/pgbench_run.hpp"
#include "import/source.hpp"
#include "import/vocabulary.hpp"
#include "support/text.hpp"

namespace contend::importer {
namespace {

using Runs = std::vector<PgbenchRun>;
using Labels = std::vector<std::string>;  // one for each run

constexpr double kMaxSpreadOfRepeats = 1.5;

std::string kind_of(const PgbenchRun& judged) {
  return judged.run.rate_limited ? "(rate-limited)" : judged.run.reconnecting ? "(reconnecting)" : "";
}

// Gives each run the title of its section. If the first run and at least one other have extra lines above
// them, those lines are the titles, and the lines that every run has are comments on single runs. A line that
// starts with "##" or "==" is preferred to prose.
Labels section_titles(const Runs& runs) {
  const auto count = [](const PgbenchRun& run) { return run.titles.size(); };
  std::size_t comments = count(*std::ranges::min_element(runs, {}, count));
  const auto opens_section = [&](const PgbenchRun& run) { return count(run) > comments; };
  if (!opens_section(runs[0]) || std::ranges::count_if(runs, opens_section) < 2) comments = 0;
  Labels titles;
  for (const PgbenchRun& run : runs) {
    const auto nearest = run.titles.rbegin() + static_cast<long>(comments);
    const auto marked = std::find_if(nearest, run.titles.rend(),
                                     [](auto& t) { return t.starts_with("##") || t.starts_with("=="); });
    const auto title = marked != run.titles.rend() ? marked : nearest;
    titles.push_back(title != run.titles.rend() ? bare_title(*title) : titles.empty() ? "" : titles.back());
  }
  return titles;
}

// Gives each run the settings in which the runs differ, such as "scale=10".
Labels varying_settings(const Runs& runs) {
  std::map<std::string, std::set<std::string>> values;
  for (const PgbenchRun& run : runs) {
    for (const auto& [name, value] : run.settings) values[name].insert(value);
  }
  Labels labels(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const auto& [name, value] : runs[i].settings) {
      if (values[name].size() > 1) labels[i] = join_words(labels[i], name + "=" + value);
    }
  }
  return labels;
}

void warn_of_pooling(Source& source, const Labels& settings, Labels titles, std::size_t runs) {
  const auto warn = [&](const std::string& text) { source.warnings.push_back(source.name + ": " + text); };
  if (differ(settings))
    warn("runs with different settings (" + settings[0] + ") are pooled; --split separates them");
  std::size_t points = 0;
  for (const Series& series : source.series) {
    points += series.points.size();
    for (const auto& [clients, point] : series.points) {
      const auto [low, high] = std::ranges::minmax(point.runs, {}, &Run::tps);
      if (*high.tps <= kMaxSpreadOfRepeats * *low.tps) continue;
      source.notes.push_back(source.name + ": runs that disagree widely are pooled as repeats.");
      return warn(fmt::format(
          "the runs at {} clients disagree, from {:.1f} to {:.1f} tps, and may come from different "
          "machines or settings; --split gives each group its own column",
          clients, *low.tps, *high.tps));
    }
  }
  const std::string examples = fmt::format("('{}', '{}')", titles.front(), titles.back());
  for (std::string& title : titles) std::erase_if(title, is_digit);  // "run 1" and "run 2" are alike.
  if (points < runs && differ(titles))
    warn("runs under different titles " + examples +
         " are pooled as repeats; --split gives each title its own column");
}

// Reports each doubt once, however many runs share it.
void report_doubts(Source& source, const Runs& runs) {
  std::map<std::string, std::vector<int>> lines;
  std::set<std::string> caveats;
  for (const PgbenchRun& run : runs) {
    for (const std::string& doubt : run.doubts) lines[doubt].push_back(run.line);
    if (run.run.rate_limited) caveats.insert("rate-limited (-R), so the throughput is not a capacity");
    if (run.run.reconnecting)
      caveats.insert("reconnecting for each transaction (-C), so not comparable with other runs");
  }
  for (const auto& [doubt, numbers] : lines) {
    const std::string more = numbers.size() > 1 ? fmt::format(" and {} more", numbers.size() - 1) : "";
    source.warnings.push_back(
        fmt::format("{}, the run at line {}{}: {}", source.name, numbers[0], more, doubt));
  }
  for (const std::string& caveat : caveats)
    source.notes.push_back(source.warnings.emplace_back(source.name + ": " + caveat) + ".");
}

}  // namespace

void add_pgbench_runs(Source& source, const std::vector<PastedLine>& lines, const ImportOptions& options) {
  Runs all = read_pgbench_runs(lines, source.name, options.clients), runs;
  const Labels all_titles = all.empty() ? Labels() : section_titles(all);
  Labels titles, files, kinds;
  std::vector<int> clients;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!all[i].run.failure.empty()) {
      source.rejections.push_back(fmt::format("{}, the run at line {} is left out: {}", source.name,
                                              all[i].line, all[i].run.failure));
      continue;
    }
    const PgbenchRun& run = runs.emplace_back(std::move(all[i]));
    titles.push_back(all_titles[i]);
    files.push_back(run.file);
    kinds.push_back(kind_of(run));
    clients.push_back(run.clients);
  }
  if (runs.empty()) return;
  report_doubts(source, runs);
  files = series_of_labels(files, clients);
  const Labels settings = varying_settings(runs);
  const bool by_file = differ(files), by_kind = differ(kinds), by_title = options.split && differ(titles);
  const bool by_setting = options.split && differ(settings);
  const bool by_order = options.split && !by_file && !by_title && !by_setting;
  std::map<std::string, std::size_t> positions;
  std::map<int, int> runs_at;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::string name = join_words(join_words(by_file ? files[i] : "", by_title ? titles[i] : ""),
                                        by_setting ? settings[i] : "");
    const std::string label =
        join_words(by_order ? fmt::format("#{}", ++runs_at[clients[i]]) : name, by_kind ? kinds[i] : "");
    const auto [position, is_new] = positions.try_emplace(label, source.series.size());
    if (is_new) source.series.push_back({.label = label, .needs_source_name = name.empty()});
    source.series[position->second].add(clients[i], runs[i].run, runs[i].settings);
  }
  source.readings.push_back(fmt::format("{}: {} of pgbench as {}{}{}{}{}", source.name,
                                        counted(runs.size(), "run"), counted(positions.size(), "column"),
                                        by_file ? ", by file name" : "", by_title ? ", by title" : "",
                                        by_setting ? ", by setting" : "", by_order ? ", by order" : ""));
  if (!options.split) warn_of_pooling(source, settings, titles, runs.size());
}

}  // namespace contend::importer
