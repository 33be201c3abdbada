// Names the series of all sources, and joins them into one result.
#include "import/import.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "import/source.hpp"
#include "result/name_limit.hpp"
#include "result/statistics.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace importer {
namespace {

void append(std::vector<std::string>& all, const std::vector<std::string>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

std::vector<std::string> shortened(std::vector<std::string> messages) {
  constexpr std::size_t kMaxShown = 20;
  if (messages.size() > kMaxShown)
    messages[kMaxShown] = fmt::format("and {} more", messages.size() - kMaxShown);
  messages.resize(std::min(messages.size(), kMaxShown + 1));
  return messages;
}

// Returns the shortest part of the file's path that tells it from the other files.
std::string name_of_file(const std::string& path, const std::vector<ImportSource>& all) {
  const auto part = [](const std::filesystem::path& of, int form) -> std::string {
    return form == 0 ? of.stem() : form == 1 ? of.parent_path().filename() / of.stem() : of.filename();
  };
  for (int form = 0; form < 3; ++form) {
    const std::string name = part(path, form);
    if (path == "-" || trim(name).empty() || to_lower(name) == "clients") return "tps";
    if (std::ranges::none_of(
            all, [&](auto& other) { return other.path != path && part(other.path, form) == name; }))
      return name;
  }
  return path;
}

class Assembler {
 public:
  explicit Assembler(const std::vector<ImportSource>& files) : files_(files) {}

  Import assemble(const ImportOptions& options) {
    const Stat stat = parse_stat(options.stat);
    result_.origin = "imported";
    result_.stat = options.stat;
    std::vector<Source> sources;
    for (const ImportSource& file : files_) {
      for (const Series& series : sources.emplace_back(read_source(file, options)).series)
        files_with_label_[series.label].insert(&file);
    }
    std::vector<std::string> readings, warnings;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      add_columns(files_[i], sources[i]);
      if (result_.experiment.empty()) result_.experiment = sources[i].experiment;
      result_.machine = i == 0 || result_.machine == sources[i].machine ? sources[i].machine : "";
      result_.imported_from_simulation |= sources[i].simulated;
      if (!sources[i].unit.empty()) result_.provenance.unit = sources[i].unit;
      for (const std::string& note : sources[i].notes) result_.add_note(note);
      append(readings, sources[i].readings);
      append(warnings, sources[i].warnings);
      append(result_.rejected_runs, sources[i].rejections);
    }
    std::vector<std::string> messages = shortened(result_.rejected_runs);
    if (result_.columns.empty())
      throw InputError(fmt::format("no usable run:\n  {}", fmt::join(messages, "\n  ")));
    if (const std::size_t count = result_.rejected_runs.size(); count > 0)
      result_.add_note(
          fmt::format("Left out as aborted, partly failed or incomplete: {}.", counted(count, "run")));
    append(messages, shortened(warnings));
    fill_points(stat);
    return {std::move(result_), shortened(readings), messages};
  }

 private:
  // The name is the series' label, with its table's title and its file's name only where they are needed.
  std::string name_of(const Series& series, const ImportSource& file, const Source& source) const {
    const bool alone = source.series.size() == 1;
    const bool is_shared = std::ranges::count(source.series, series.label, &Series::label) > 1;
    const std::string label = is_shared ? join_words(series.label, series.title) : series.label;
    if (!file.name.empty()) return alone ? file.name : join_words(file.name, label);
    if (!series.needs_source_name && files_with_label_.at(series.label).size() == 1 && !trim(label).empty())
      return label;
    return join_words(name_of_file(file.path, files_), alone && to_lower(label) == "tps" ? "" : label);
  }

  void add_columns(const ImportSource& file, const Source& source) {
    check_column_count(source.series.size());
    std::vector<std::string> names;
    std::map<std::pair<int, std::string>, std::string> name_in_table;
    for (const Series& series : source.series) {
      const std::string wanted = name_of(series, file, source);
      std::string name = wanted;
      for (int copy = 2; file.name.empty() ? columns_.contains(name) : std::ranges::count(names, name) > 0;
           ++copy)
        name = fmt::format("{} #{}", wanted, copy);
      check_name_length(name, source_name(file.path));
      names.push_back(name);
      name_in_table.try_emplace({series.table, series.label}, name);
      if (columns_.try_emplace(name).second) result_.columns.push_back(name);
      check_column_count(columns_.size());
      for (const auto& [clients, point] : series.points) {
        clients_.insert(clients);
        for (const Run& run : point.runs) columns_[name].add(clients, run, point.settings);
      }
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Series& series = source.series[i];
      const auto baseline = name_in_table.find({series.table, series.baseline});
      if (!series.baseline.empty() && baseline != name_in_table.end())
        result_.baselines[names[i]] = baseline->second;
    }
  }

  void fill_points(Stat stat) {
    if (clients_.size() * columns_.size() > kMaxResultCells)
      throw InputError(
          fmt::format("this makes more points than the limit of {}; import less", kMaxResultCells));
    bool first = true;
    for (const int clients : clients_) {
      for (const std::string& column : result_.columns) {
        Point& point = result_.points.emplace_back(std::move(columns_[column].points[clients]));
        point.column = column;
        point.clients = clients;
        summarize(point, stat);
        if (point.tps && std::exchange(first, false)) result_.settings = point.settings;
        if (point.tps) keep_shared(result_.settings, point.settings);
      }
    }
  }

  const std::vector<ImportSource>& files_;
  std::map<std::string, std::set<const ImportSource*>> files_with_label_;
  std::map<std::string, Series> columns_;
  std::set<int> clients_;
  Result result_;
};

}  // namespace

void Series::add(int clients, Run run, const Choices& settings) {
  Point& point = points[clients];
  if (point.runs.empty()) point.settings = settings;
  if (!settings.empty()) keep_shared(point.settings, settings);
  run.repeat = static_cast<int>(point.runs.size());
  point.runs.push_back(std::move(run));
}

void check_column_count(std::size_t columns) {
  if (columns > kMaxResultColumns)
    throw InputError(
        fmt::format("this makes more columns than the limit of {}; import less", kMaxResultColumns));
}

}  // namespace importer

Import import_sources(const std::vector<ImportSource>& sources, const ImportOptions& options) {
  return importer::Assembler(sources).assemble(options);
}

void print_readings(const Import& imported) {
  for (const std::string& reading : imported.readings) fmt::print(stderr, "Read {}\n", reading);
}

}  // namespace contend
