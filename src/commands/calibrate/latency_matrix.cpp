#include "commands/calibrate/latency_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "commands/import/pasted_number.hpp"
#include "commands/import/pasted_text.hpp"
#include "commands/import/table_cells.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::calibrate {
namespace {

constexpr double kMostLatencyNs = 100000;
constexpr std::size_t kMostRows = 4 * kMostMatrixCpus;  // with titles and remarks
constexpr const char* kExpected = "give the output of `core-to-core-latency --csv`";

struct MatrixRow {
  const PastedLine* line;
  std::vector<std::string> cells;  // without the empty ones at its end
};
using MatrixRows = std::vector<MatrixRow>;

bool is_remark(const PastedLine& line) {
  const std::string_view text = trim(line.text);
  const bool error_cell =
      text.size() > 2 && text.substr(1, 2).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/") ==
                             std::string_view::npos;  // #DIV/0!, #N/A
  return (text.starts_with('#') && !(error_cell && text.find_first_of("!?/") < 8)) ||
         text.starts_with("sep=");
}

// Such as "28.1 30.4".
bool is_spaced_figures(std::string_view text) {
  text = trim(text);
  const std::size_t gap = text.find(' ');
  return gap != std::string_view::npos && text.find_first_not_of("0123456789., ") == std::string_view::npos &&
         text[gap - 1] != ',' && trim(text.substr(gap)).front() != ',';
}

// Commas may be decimal marks, so any other separator that most lines have comes first.
char separator_of(const std::vector<PastedLine>& lines) {
  const auto lines_with = [&](char mark) {
    return std::ranges::count_if(lines, [&](const PastedLine& line) {
      return !is_remark(line) && line.text.find(mark) != std::string::npos;
    });
  };
  for (const char mark : {';', '\t', '|'})
    if (2 * lines_with(mark) > lines_with(',')) return mark;
  const auto spaced = std::ranges::count_if(lines, is_spaced_figures, &PastedLine::text);
  return 2 * spaced > lines_with(',') ? ' ' : ',';
}

Cells cells_of(const PastedLine& line, char separator) {
  return separator == ' ' ? split_at_blanks(line.text, 1) : split_at_separator(line.text, separator);
}

bool has_number(const MatrixRow& row) {
  return std::ranges::any_of(row.cells,
                             [](const std::string& cell) { return read_number(cell).is_number(); });
}

[[noreturn]] void refuse_size(const std::string& source) {
  throw InputError(fmt::format("{} has more than {} CPUs, the most that can be simulated; measure fewer",
                               source, kMostMatrixCpus));
}

// Rows without a number are titles, headings, or the empty row of a triangle.
MatrixRows rows_with_numbers(const std::vector<PastedLine>& lines, char separator,
                             const std::string& source) {
  MatrixRows rows;
  for (const PastedLine& line : lines) {
    if (is_remark(line) || is_rule_or_blank(line.text)) continue;
    if (separator != ' ' && static_cast<std::size_t>(std::ranges::count(line.text, separator)) > kMostRows)
      refuse_size(source);
    MatrixRow row{&line};
    for (Cell& cell : cells_of(line, separator)) row.cells.push_back(std::move(cell.text));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (has_number(row)) {
      rows.push_back(std::move(row));
    } else if (!rows.empty() && std::ranges::none_of(line.text, is_letter) &&
               line.text.find_first_of("123456789") != std::string::npos) {
      throw InputError(
          fmt::format("{}, line {}: cannot tell the figures of '{}' apart; separate them with commas", source,
                      line.number, abbreviate(line.text)));
    }
    if (rows.size() > kMostMatrixCpus + 1) refuse_size(source);
  }
  return rows;
}

// 0, 1, 2, ... or 1, 2, 3, ...
bool counts_up(const std::vector<std::string>& cells) {
  const std::size_t first = !cells.empty() && cells.front() == "0" ? 0 : 1;
  for (std::size_t at = 0; at < cells.size(); ++at)
    if (cells[at] != std::to_string(first + at)) return false;
  return cells.size() >= 2;
}

void drop_labels(MatrixRows& rows) {
  if (rows.empty()) return;
  const std::vector<std::string>& top = rows.front().cells;
  if (counts_up(top) || counts_up({top.begin() + 1, top.end()})) rows.erase(rows.begin());
  std::vector<std::string> firsts;
  for (const MatrixRow& row : rows) firsts.push_back(row.cells.front());
  const auto is_name = [](const std::string& cell) { return !cell.empty() && is_letter(cell.front()); };
  if (counts_up(firsts) || std::ranges::all_of(firsts, is_name))
    for (MatrixRow& row : rows) row.cells.erase(row.cells.begin());
  std::erase_if(rows, [](const MatrixRow& row) { return !has_number(row); });
  const auto starts_empty = [](const MatrixRow& row) { return row.cells.front().empty(); };
  const auto as_long_as_top = [&](const MatrixRow& row) { return row.cells.size() == rows[0].cells.size(); };
  // An upper triangle's first column is empty by right; any other empty one is a margin.
  while (!rows.empty() && std::ranges::all_of(rows, starts_empty) &&
         (!std::ranges::all_of(rows, as_long_as_top) || rows[0].cells.size() > rows.size() + 1 ||
          !rows.back().cells[1].empty())) {
    if (rows.size() == 1) break;
    for (MatrixRow& row : rows) row.cells.erase(row.cells.begin());
  }
}

// No latency is so long that 28.125 could have a mark between thousands.
double latency_in(const MatrixRow& row, std::size_t column, const std::string& source) {
  const std::string& cell = row.cells[column];
  if (means_no_figure(cell) || to_lower(cell) == "nan") return 0;
  const PastedNumber number = read_number(cell);
  const double value = number.is_ambiguous() ? std::min(*number.with_point, *number.with_comma)
                                             : number.read_with(DecimalMark::point).value_or(-1);
  if (value == 0 || (value >= 1 && value <= kMostLatencyNs)) return value;
  throw InputError(fmt::format("{}, line {}, column {}: '{}' is not a latency from 1 to {} ns; {}", source,
                               row.line->number, column + 1, abbreviate(cell), kMostLatencyNs, kExpected));
}

void require_latencies(const LatencyMatrix& matrix, const std::string& source) {
  for (std::size_t cpu = 0; cpu < matrix.size(); ++cpu) {
    const auto known =
        static_cast<std::size_t>(std::ranges::count_if(matrix[cpu], [](double ns) { return ns > 0; }));
    if (2 * known >= matrix.size()) continue;
    throw InputError(fmt::format("{} has only {} of the {} latencies of CPU {}; {}", source, known,
                                 matrix.size() - 1, cpu, kExpected));
  }
}

}  // namespace

LatencyMatrix read_latency_matrix(std::string_view text, const std::string& source,
                                  std::vector<std::string>& warnings) {
  const std::vector<PastedLine> lines = pasted_lines(text, source);
  const char separator = separator_of(lines);
  MatrixRows rows = rows_with_numbers(lines, separator, source);
  const std::size_t labelled_width = rows.empty() ? 0 : rows.back().cells.size();
  drop_labels(rows);
  if (rows.empty()) throw InputError(fmt::format("{} has no latencies; {}", source, kExpected));
  if (separator == ' ' && rows.front().cells.size() > rows.back().cells.size()) {
    throw InputError(fmt::format(
        "{}: blanks cannot mark the empty cells of an upper triangle; separate the cells with commas",
        source));
  }

  std::size_t width = 0;
  for (const MatrixRow& row : rows) width = std::max(width, row.cells.size());
  // A lower triangle without its diagonal has lost its first row, which is empty.
  const bool lost_first_row = rows[0].cells.size() == 1 && latency_in(rows[0], 0, source) > 0;
  const std::size_t cpus = std::max(rows.size() + (lost_first_row ? 1 : 0), width);
  if (cpus > kMostMatrixCpus) refuse_size(source);
  // The tool writes a cell for every CPU in each row, which gives a truncated file away.
  const std::size_t written = cells_of(*rows[0].line, separator).size() -
                              (labelled_width - std::min(labelled_width, rows.back().cells.size()));
  const bool cut = lost_first_row && written > cpus + 3;
  if (cut || cpus < 2 || rows.size() + 1 < cpus || width + 1 < cpus) {
    throw InputError(fmt::format("{} has {} of latencies and {}, so it is truncated or not square; {}",
                                 source, counted(rows.size(), "row"),
                                 counted(cut ? written : width, "column"), kExpected));
  }
  if (lost_first_row && written > cpus) {
    warnings.push_back(fmt::format(
        "{} has {} columns but latencies for {} CPUs; check that no row is missing", source, written, cpus));
  }

  LatencyMatrix matrix(cpus, std::vector<double>(cpus));
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::size_t cpu = at + (lost_first_row ? 1 : 0);
    for (std::size_t other = 0; other < rows[at].cells.size(); ++other) {
      const double ns = latency_in(rows[at], other, source);
      double& cell = matrix[cpu][other];
      // Noise only adds time, so the lower of two readings is the better.
      if (ns > 0 && cpu != other) matrix[other][cpu] = cell = cell > 0 ? std::min(cell, ns) : ns;
    }
  }
  require_latencies(matrix, source);
  return matrix;
}

}  // namespace contend::calibrate
