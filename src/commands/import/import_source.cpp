// Reads one source, whatever it holds: a result, pgbench runs or tables.
#include <fmt/format.h>

#include <algorithm>

#include "commands/import/import_series.hpp"
#include "result/statistics.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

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
  return parse_result(text, source);
}

SourceContents contents_of_result(const Result& result) {
  SourceContents contents{.notes = result.notes,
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
    return x.first == y.first && throughputs_of(x.second.runs) == throughputs_of(y.second.runs);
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

}  // namespace

void Series::add(int clients, Run run, const Choices& settings) {
  Point& point = points[clients];
  if (point.runs.empty()) point.settings = settings;
  if (!settings.empty()) keep_shared(point.settings, settings);
  run.repeat = static_cast<int>(point.runs.size());
  point.runs.push_back(std::move(run));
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

Result read_or_import(const std::string& path) {
  std::vector<ImportSource> sources(1);
  sources[0] = {path, read_user_text(path)};  // An initializer list would copy the text.
  const std::string& text = sources[0].text;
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
