// Reads one file, whether it holds a result, pgbench runs, tables or a list.
#include "import/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "import/vocabulary.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace importer {
namespace {

// Returns the JSON document, if the text is one. A title or progress lines may have been saved above it.
std::optional<std::string_view> document_in(std::string_view text) {
  static const Pattern kOpening(R"(^(?:$|\{|\[\s*[\[{"]))");
  const bool has_columns = text.find("\"columns\"") != text.npos;
  // pgbench's output may have been logged as JSON.
  if (!has_columns && text.find("tps = ") != text.npos) return std::nullopt;
  if (kOpening.find(trim(text))) return text;
  const std::size_t brace = text.find("\n{");
  if (brace == text.npos || !has_columns) return std::nullopt;
  return text.substr(brace + 1, text.find("\n```", brace) - brace);  // It may be in a block of Markdown.
}

Source source_of(const Result& result) {
  Source source{.notes = result.notes,
                .experiment = result.experiment,
                .machine = result.machine,
                .simulated = result.is_simulated(),
                .unit = result.provenance.unit};
  std::map<std::string, std::size_t> positions;
  for (const std::string& column : result.columns) {
    positions[column] = source.series.size();
    source.series.push_back({.label = column, .baseline = result.baseline_of(column)});
  }
  for (const Point& point : result.points) {
    Point& copy = source.series[positions[point.column]].points[point.clients] = point;
    copy.settings.insert(result.settings.begin(), result.settings.end());
    if (!point.tps) copy.runs.clear();
    if (point.tps && point.runs.empty()) copy.runs.push_back({.tps = point.tps});
  }
  return source;
}

[[noreturn]] void refuse_unreadable(const std::vector<PastedLine>& lines, const std::string& name) {
  for (std::size_t at = 0; at < std::min<std::size_t>(lines.size(), 1000); ++at) {
    if (const std::string_view tool = other_tool_in(lines[at].text); !tool.empty()) {
      throw InputError(
          fmt::format("{}, {}: this looks like output of {}, which contend does not read; put its "
                      "numbers in a table headed clients and tps",
                      name, lines[at].cited(), tool));
    }
  }
  if (const auto header = find_any_header(lines)) {
    throw InputError(
        fmt::format("{}, {}: this table has no client column, so it is not a sweep; head one \"clients\", "
                    "or name it with --client-column HEADING",
                    name, header->cited()));
  }
  const auto first = std::ranges::find_if(lines, [](auto& line) { return !trim(line.text).empty(); });
  throw InputError(fmt::format("{} holds no result, no pgbench run and no table with rows by client count{}",
                               name, first == lines.end() ? "" : "; it starts at " + first->cited()));
}

void warn_of_unknown_headings(Source& source, const std::vector<Grid>& grids, const ImportOptions& options) {
  for (const auto* names : {&options.series_columns, &options.repeat_columns, &options.ignored_columns}) {
    for (const std::string& name : *names) {
      if (std::ranges::none_of(grids, [&](const Grid& grid) { return is_among(name, grid.headings); }))
        source.warnings.push_back(fmt::format("{} has no column headed '{}'", source.name, abbreviate(name)));
    }
  }
}

}  // namespace

Source read_source(const ImportSource& file, const ImportOptions& options) {
  Source source{source_name(file.path)};
  if (const auto document = document_in(file.text)) return source_of(parse_result(*document, source.name));
  const std::vector<PastedLine> lines = pasted_lines(file.text, source.name);
  add_pgbench_runs(source, lines, options);
  std::vector<Grid> grids = find_grids(lines, options.client_column);
  if (grids.empty() && source.series.empty() && source.rejections.empty()) {
    // A single line with a client count and a throughput is more likely a sentence than a list.
    if (grids.emplace_back(grid_of_list(lines)).rows.size() < 2) refuse_unreadable(lines, source.name);
  }
  warn_of_unknown_headings(source, grids, options);
  add_tables(source, std::move(grids), options);
  if (source.series.empty() && source.rejections.empty())
    throw InputError(fmt::format("{}", fmt::join(source.warnings, "\n")));
  return source;
}

}  // namespace importer

Result read_or_import(const std::string& path) { return parse_or_import(path, read_user_text(path)); }

Result parse_or_import(const std::string& path, std::string text) {
  std::vector<ImportSource> files(1);
  files[0] = {path, std::move(text)};  // An initializer list would copy the text.
  if (const auto document = importer::document_in(files[0].text))
    return parse_result(*document, source_name(path));
  try {
    Import imported = import_sources(files, {});
    print_readings(imported);
    for (const std::string& warning : imported.warnings) imported.result.add_note(warning);
    return std::move(imported.result);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}\nThe file is not a JSON result, so it was read as `contend import` reads it; "
                    "see that command's options.",
                    error.what()));
  }
}

}  // namespace contend
