#include "commands/import/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "commands/import/import_series.hpp"
#include "result/statistics.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::size_t kMostWarningsShown = 20;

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
    result_.stat = options.stat;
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
      result_.rejected_runs = rejections_;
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
    if (contents.simulated) result_.imported_from_simulation = true;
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

Import import_sources(const std::vector<ImportSource>& sources, const ImportOptions& options) {
  return ImportAssembler(sources, options).assemble();
}

}  // namespace contend
