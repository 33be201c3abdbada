#include "calibrate/latency_matrix.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "import/cells.hpp"
#include "import/numbers.hpp"
#include "import/pasted_text.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::calibrate {
namespace {

using namespace importer;

constexpr double kMaxLatencyNs = 100000;
constexpr std::size_t kMaxRows = 4 * kMaxMatrixCpus;  // with titles and remarks
constexpr const char* kExpected = "give the output of `core-to-core-latency --csv`";

struct MatrixRow {
  const PastedLine* line;
  std::vector<std::string> cells;  // without the empty ones at its end
};
using MatrixRows = std::vector<MatrixRow>;

// A comment, or Excel's hint about the separator. "#DIV/0!" and "#N/A" are cells.
bool is_remark(const PastedLine& line) {
  static const Pattern kRemark(R"(^\s*(?:#(?!(?-i:[A-Z]{1,5}[!?/]))|sep=))");
  return kRemark.find(line.text).found;
}

// True for a line such as "28.1 30.4".
bool has_spaced_numbers(std::string_view text) {
  static const Pattern kSpaced(R"(^\s*[\d.,]*[\d.] +[\d.][\d., ]*$)");
  return kSpaced.find(text).found;
}

// On a terminal the program prints each cell as "30±1", after the CPU's number and among other messages.
// Returns its first matrix as the lines of CSV that it stands for, or no lines if there is none.
std::vector<PastedLine> terminal_matrix(const std::vector<PastedLine>& lines) {
  static const Pattern kCell(R"((\d[\d.]*) ?(?:±|\+/?-) ?[\d.]+)");
  std::vector<PastedLine> rows;
  std::vector<std::vector<std::string_view>> cells;
  for (const PastedLine& line : lines) {
    std::vector<std::string_view> row;
    std::string_view rest = line.text;
    for (Match cell; (cell = kCell.find(rest)); rest.remove_prefix(cell.end)) row.push_back(cell[1]);
    const bool is_message = std::ranges::any_of(line.text, is_letter);
    if (is_message && !rows.empty()) break;
    if (is_message || row.empty()) continue;
    rows.push_back(line);
    cells.push_back(row);
  }
  for (std::size_t cpu = 0; cpu < rows.size(); ++cpu) {
    // A full matrix has nothing on its diagonal.
    if (cells[0].size() > 1 && cpu <= cells[cpu].size())
      cells[cpu].emplace(cells[cpu].begin() + static_cast<long>(cpu), "0");
    rows[cpu].text = fmt::format("{}", fmt::join(cells[cpu], ","));
  }
  return rows;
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
  const auto spaced = std::ranges::count_if(lines, has_spaced_numbers, &PastedLine::text);
  return 2 * spaced > lines_with(',') ? ' ' : ',';
}

Cells cells_of(const PastedLine& line, char separator) {
  return separator == ' ' ? split_at_spaces(line.text, 1) : split_csv(line.text, separator);
}

bool has_number(const MatrixRow& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) { return bool(read_number(cell)); });
}

[[noreturn]] void refuse_size(const std::string& source) {
  throw InputError(fmt::format("{} has more than {} CPUs, the most that can be simulated; measure fewer",
                               source, kMaxMatrixCpus));
}

// Rows without a number are titles, headings, or the empty row of a triangle.
MatrixRows rows_with_numbers(const std::vector<PastedLine>& lines, char separator,
                             const std::string& source) {
  MatrixRows rows;
  for (const PastedLine& line : lines) {
    if (is_remark(line) || is_rule_or_blank(line.text)) continue;
    if (separator != ' ' && static_cast<std::size_t>(std::ranges::count(line.text, separator)) > kMaxRows)
      refuse_size(source);
    MatrixRow row{&line};
    for (Cell& cell : cells_of(line, separator)) row.cells.push_back(std::move(cell.text));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (has_number(row)) {
      rows.push_back(std::move(row));
    } else if (!rows.empty() && std::ranges::none_of(line.text, is_letter) &&
               line.text.find_first_of("123456789") != std::string::npos) {
      throw InputError(
          fmt::format("{}, line {}: cannot tell the numbers of '{}' apart; separate them with commas", source,
                      line.number, abbreviate(line.text)));
    }
    if (rows.size() > kMaxMatrixCpus + 1) refuse_size(source);
  }
  return rows;
}

// True for CPU numbers: 0, 1, 2, ... or 1, 2, 3, ...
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
  // The first column of an upper triangle is rightly empty. Any other empty first column is a margin.
  while (!rows.empty() && std::ranges::all_of(rows, starts_empty) &&
         (!std::ranges::all_of(rows, as_long_as_top) || rows[0].cells.size() > rows.size() + 1 ||
          !rows.back().cells[1].empty())) {
    if (rows.size() == 1) break;
    for (MatrixRow& row : rows) row.cells.erase(row.cells.begin());
  }
}

// No latency is long enough to have thousands, so the mark in 28.125 or 28,125 is a decimal mark.
double latency_in(const MatrixRow& row, std::size_t column, const std::string& source) {
  const std::string& cell = row.cells[column];
  if (is_missing_value(cell)) return 0;
  const double value = read_number(cell).as_decimal().value_or(-1);
  if (value == 0 || (value >= 1 && value <= kMaxLatencyNs)) return value;
  throw InputError(fmt::format("{}, line {}, column {}: '{}' is not a latency from 1 to {} ns; {}", source,
                               row.line->number, column + 1, abbreviate(cell), kMaxLatencyNs, kExpected));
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
  std::vector<PastedLine> lines = pasted_lines(text, source);
  if (std::vector<PastedLine> printed = terminal_matrix(lines); !printed.empty()) lines = std::move(printed);
  const char separator = separator_of(lines);
  MatrixRows rows = rows_with_numbers(lines, separator, source);
  const std::size_t labelled_width = rows.empty() ? 0 : rows.back().cells.size();
  drop_labels(rows);
  if (rows.empty()) throw InputError(fmt::format("{} has no latencies; {}", source, kExpected));
  if (separator == ' ' && rows.front().cells.size() > rows.back().cells.size()) {
    throw InputError(fmt::format(
        "{}: spaces cannot mark the empty cells of an upper triangle; separate the cells with commas",
        source));
  }

  std::size_t width = 0;
  for (const MatrixRow& row : rows) width = std::max(width, row.cells.size());
  // A lower triangle without its diagonal has lost its first row, which is empty.
  const bool lost_first_row = rows[0].cells.size() == 1 && latency_in(rows[0], 0, source) > 0;
  const std::size_t cpus = std::max(rows.size() + (lost_first_row ? 1 : 0), width);
  if (cpus > kMaxMatrixCpus) refuse_size(source);
  // The tool writes a cell for every CPU in each row, which reveals a truncated file.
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
