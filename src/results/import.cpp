#include "results/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "results/import_series.hpp"
#include "results/statistics.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

constexpr std::size_t kMostWarningsShown = 20;

// Where the JSON document starts, if the text is one. A title or progress lines may have been saved above it.
std::optional<std::size_t> start_of_document(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string_view::npos) return 0;
  const bool has_columns = text.find("\"columns\"") != std::string_view::npos;
  if (!has_columns && text.find("tps = ") != std::string_view::npos) return std::nullopt;  // a log in JSON
  const std::string_view inside = trim(text.substr(first + 1, 64));
  if (text[first] == '{' || (text[first] == '[' && inside.find_first_of("[{\"]") == 0)) return 0;
  const std::size_t brace = text.find("\n{");
  if (brace == std::string_view::npos || !has_columns) return std::nullopt;
  return brace + 1;
}

Result read_document(std::string_view text, std::size_t start, const std::string& source) {
  text.remove_prefix(start);
  if (start > 0) text = text.substr(0, text.find("\n```"));  // the end of a block of Markdown
  return result_from_json(parse_user_json(text, source), source);
}

SourceContents contents_of_result(const Result& result) {
  SourceContents contents{.notes = result.notes(),
                          .experiment = result.experiment,
                          .machine = result.machine,
                          .simulated = result.is_simulated()};
  std::map<std::string, std::size_t> positions;
  for (const std::string& column : result.columns) {
    positions[column] = contents.series.size();
    contents.series.push_back({.label = column, .baseline = result.baseline_of(column)});
  }
  for (const Point& point : result.points) {
    Point& copy = contents.series[positions[point.column]].points[point.clients] = point;
    copy.settings.insert(result.settings.begin(), result.settings.end());
    if (!point.tps) copy.runs.clear();
    if (point.tps && point.runs.empty()) copy.runs.push_back({.tps = point.tps});
  }
  return contents;
}

[[noreturn]] void refuse_unreadable(const std::vector<PastedLine>& lines, const std::string& source) {
  if (const PastedLine* header = find_any_table(lines)) {
    throw InputError(
        fmt::format("{}, {}: this table has no client column, so it is not a sweep; head one \"clients\", or "
                    "name it with --client-column HEADING",
                    source, header->cited()));
  }
  const auto first =
      std::find_if(lines.begin(), lines.end(), [](auto& line) { return !trim(line.text).empty(); });
  throw InputError(fmt::format("{} holds no result, no pgbench run and no table with rows by client count{}",
                               source, first == lines.end() ? "" : "; it starts at " + first->cited()));
}

bool have_same_figures(const Series& a, const Series& b) {
  return std::equal(a.points.begin(), a.points.end(), b.points.begin(), b.points.end(), [](auto& x, auto& y) {
    return x.first == y.first && figures_of(x.second.runs) == figures_of(y.second.runs);
  });
}

// A later table may be an earlier one quoted, or its continuation under a repeated header.
void fold_into_earlier(std::vector<Series>& series, std::size_t first_new) {
  const auto is_folded = [&](Series& late) {
    for (std::size_t i = first_new; i-- > 0;) {
      Series& early = series[i];
      if (early.label != late.label) continue;
      if (have_same_figures(early, late)) return true;
      if ((late.group.empty() || late.group == early.group) &&
          late.points.begin()->first > early.points.rbegin()->first) {
        early.points.merge(late.points);
        return true;
      }
    }
    return false;
  };
  series.erase(
      std::remove_if(series.begin() + static_cast<std::ptrdiff_t>(first_new), series.end(), is_folded),
      series.end());
}

void check_column_count(std::size_t columns) {
  if (columns <= kMaxResultColumns) return;
  throw InputError(
      fmt::format("this makes more columns than the limit of {}; import less at a time", kMaxResultColumns));
}

SourceContents read_source(const ImportSource& source, const ImportOptions& options) {
  const std::string name = source_name(source.path);
  if (const auto start = start_of_document(source.text))
    return contents_of_result(read_document(source.text, *start, name));
  const std::vector<PastedLine> lines = pasted_lines(source.text, name);
  SourceContents contents;
  add_pgbench_runs(contents, read_pgbench_runs(lines, name, options.clients), name, options.split);
  for (const PastedTable& table : find_tables(lines, name, options.client_heading)) {
    const std::size_t first_new = contents.series.size();
    add_table(contents, table, name, options);
    check_column_count(contents.series.size());
    fold_into_earlier(contents.series, first_new);
  }
  if (!contents.series.empty() || !contents.rejections.empty()) return contents;
  if (!contents.warnings.empty()) throw InputError(contents.warnings.back());
  refuse_unreadable(lines, name);
}

// The least of the file's path that tells it from the others: its stem, or with its folder, or all of it.
std::string name_of_file(const ImportSource& source, const std::vector<ImportSource>& all) {
  using Path = std::filesystem::path;
  if (source.path == "-") return "tps";
  const std::array<Path (*)(const Path&), 3> forms{
      [](const Path& path) { return path.stem(); },
      [](const Path& path) { return path.parent_path().filename() / path.stem(); },
      [](const Path& path) { return path.filename(); }};
  for (const auto form : forms) {
    const std::string name = form(source.path);
    const auto clashes = [&](const ImportSource& other) {
      return other.path != source.path && form(other.path) == name;
    };
    if (std::none_of(all.begin(), all.end(), clashes))
      return trim(name).empty() || to_lower(name) == "clients" ? "tps" : name;
  }
  return source.path;
}

std::string join_words(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? a + b : a + " " + b;
}

class ImportAssembler {
 public:
  ImportAssembler(const std::vector<ImportSource>& sources, const ImportOptions& options)
      : sources_(sources) {
    result_.origin = "imported";
    result_.extra["stat"] = options.stat;
    stat_ = parse_stat(options.stat);
    for (const ImportSource& source : sources) {
      contents_.push_back(read_source(source, options));
      std::set<std::string> labels;
      for (const Series& series : contents_.back().series) labels.insert(series.label);
      for (const std::string& label : labels) ++sources_with_label_[label];
    }
  }

  Import assemble() {
    for (std::size_t i = 0; i < sources_.size(); ++i) add_source(sources_[i], contents_[i]);
    if (result_.columns.empty())
      throw InputError(fmt::format("no usable run:\n  {}", fmt::join(shortened(rejections_), "\n  ")));
    fill_points();
    share_settings();
    if (!rejections_.empty()) {
      result_.extra["rejected_runs"] = rejections_;
      result_.add_note(fmt::format("Left out as aborted, partly failed or incomplete: {}.",
                                   counted(rejections_.size(), "run")));
    }
    std::vector<std::string> warnings = shortened(rejections_);
    for (const std::string& warning : shortened(warnings_)) warnings.push_back(warning);
    return {std::move(result_), warnings};
  }

 private:
  static std::vector<std::string> shortened(std::vector<std::string> messages) {
    if (messages.size() <= kMostWarningsShown) return messages;
    const std::size_t more = messages.size() - kMostWarningsShown;
    messages.resize(kMostWarningsShown);
    messages.push_back(fmt::format("and {} more like these", more));
    return messages;
  }

  // As short as tells it from the others: its label, then its table's title, then its file.
  std::string name_of(const Series& series, const ImportSource& source,
                      const SourceContents& contents) const {
    const bool alone = contents.series.size() == 1;
    if (alone && !source.name.empty()) return source.name;
    const auto twins = std::count_if(contents.series.begin(), contents.series.end(),
                                     [&](auto& s) { return s.label == series.label; });
    const std::string label = twins > 1 ? join_words(series.label, series.group) : series.label;
    if (!source.name.empty()) return join_words(source.name, label);
    if (!series.needs_source_name && sources_with_label_.at(series.label) == 1 && !trim(label).empty())
      return label;
    return join_words(name_of_file(source, sources_), alone && to_lower(label) == "tps" ? "" : label);
  }

  void add_source(const ImportSource& source, SourceContents& contents) {
    check_column_count(contents.series.size());
    std::set<std::string> taken_here;
    std::map<std::pair<std::string, std::string>, std::string> names;
    for (Series& series : contents.series) {
      const std::string wanted = name_of(series, source, contents);
      std::string name = wanted;
      const auto is_taken = [&] {
        return taken_here.contains(name) || (source.name.empty() && columns_.contains(name));
      };
      for (int copy = 2; is_taken(); ++copy) name = fmt::format("{} #{}", wanted, copy);
      taken_here.insert(name);
      names[{series.group, series.label}] = name;
      add_series(name, series);
    }
    for (const Series& series : contents.series) {
      const auto baseline = names.find({series.group, series.baseline});
      if (!series.baseline.empty() && baseline != names.end())
        result_.baselines[names[{series.group, series.label}]] = baseline->second;
    }
    if (result_.experiment.empty()) result_.experiment = contents.experiment;
    result_.machine =
        &source == &sources_.front() || result_.machine == contents.machine ? contents.machine : "";
    if (contents.simulated) result_.extra["simulated"] = true;
    for (const std::string& note : contents.notes) result_.add_note(note);
    warnings_.insert(warnings_.end(), contents.warnings.begin(), contents.warnings.end());
    rejections_.insert(rejections_.end(), contents.rejections.begin(), contents.rejections.end());
  }

  void add_series(const std::string& name, const Series& series) {
    const auto [column, is_new] = columns_.try_emplace(name);
    if (is_new) result_.columns.push_back(name);
    check_column_count(columns_.size());
    for (const auto& [clients, point] : series.points) {
      clients_.insert(clients);
      for (const Run& run : point.runs) column->second.add(clients, run, point.settings);
    }
  }

  void fill_points() {
    if (clients_.size() * columns_.size() > kMaxResultCells) {
      throw InputError(fmt::format("this makes more figures than the limit of {}; import less at a time",
                                   kMaxResultCells));
    }
    for (const int clients : clients_) {
      for (const std::string& column : result_.columns) {
        Point& point = result_.points.emplace_back(std::move(columns_[column].points[clients]));
        point.column = column;
        point.clients = clients;
        summarize(point, stat_);
      }
    }
  }

  void share_settings() {
    bool first = true;
    for (const Point& point : result_.points) {
      if (!point.tps) continue;
      if (std::exchange(first, false)) result_.settings = point.settings;
      keep_shared(result_.settings, point.settings);
    }
  }

  const std::vector<ImportSource>& sources_;
  std::vector<SourceContents> contents_;
  std::map<std::string, int> sources_with_label_;
  Stat stat_;
  Result result_;
  std::map<std::string, Series> columns_;
  std::set<int> clients_;
  std::vector<std::string> warnings_, rejections_;
};

}  // namespace

void Series::add(int clients, Run run, const Choices& settings) {
  Point& point = points[clients];
  if (point.runs.empty()) point.settings = settings;
  if (!settings.empty()) keep_shared(point.settings, settings);
  run.repeat = static_cast<int>(point.runs.size());
  point.runs.push_back(std::move(run));
}

Import import_sources(const std::vector<ImportSource>& sources, const ImportOptions& options) {
  return ImportAssembler(sources, options).assemble();
}

Result read_result(const std::string& path) {
  std::vector<ImportSource> sources(1);
  const std::string& text = (sources[0] = {path, read_user_text(path)}).text;
  if (const auto start = start_of_document(text)) return read_document(text, *start, source_name(path));
  try {
    Import imported = import_sources(sources, {});
    for (const std::string& warning : imported.warnings) imported.result.add_note(warning);
    return std::move(imported.result);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}\nThe file is not a JSON result, so it was read as `contend import` reads it; see "
                    "that command's options.",
                    error.what()));
  }
}

}  // namespace contend
