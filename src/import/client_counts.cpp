// Chooses the column of client counts, and leaves out the rows that are not measurements.
#include <fmt/format.h>

#include <algorithm>

#include "import/roles.hpp"
#include "import/vocabulary.hpp"

namespace contend::importer {
namespace {

// Among equally likely headings, a column that varies is the client count, and a constant one is a setting.
void choose_client_column(Grid& grid) {
  std::size_t& chosen = grid.client_columns[0];
  for (const std::size_t other : grid.client_columns) {
    const std::string &ours = grid.headings[chosen], &theirs = grid.headings[other];
    if (client_rank(ours) != client_rank(theirs) || grid.column(other) == grid.column(chosen) ||
        !differ(grid.column(other)))
      continue;
    if (differ(grid.column(chosen)))
      grid.fault = fmt::format("{}: '{}' or '{}' may be the client count; choose with --client-column",
                               grid.header.cited(), ours, theirs);
    chosen = other;
  }
}

// A spreadsheet may end in a row of sums that has no label, or has it in its last cell.
bool ends_in_sums(const Grid& grid) {
  for (std::size_t at = 0; at < grid.headings.size(); ++at) {
    double sum = 0;
    for (const GridRow& row : grid.rows) sum += row.value(at);
    const GridRow& last = grid.rows.back();
    if (!last.cells[at].empty() && !is_summary_label(last.cells[at]) &&
        !(std::abs(sum / last.value(at) - 2) < 1e-4))
      return false;
  }
  return grid.rows.size() > 3;
}

bool is_summary(const GridRow& row) {
  const auto label =
      std::ranges::find_if(row.cells, [](auto& cell) { return !cell.empty() && !read_number(cell); });
  return row.cells.end() - label > 1 && is_summary_label(*label);
}

}  // namespace

std::vector<int> read_client_counts(Grid& grid) {
  choose_client_column(grid);
  const bool has_other_rows = !std::ranges::all_of(grid.rows, is_summary), has_sums = ends_in_sums(grid);
  std::vector<GridRow> rows = std::exchange(grid.rows, {});
  std::vector<int> counts;
  for (GridRow& row : rows) {
    const std::string& cell = row.cells[grid.client_columns[0]];
    std::optional<int> count = read_client_count(cell);
    // A count may be written once for a group of rows that have labels of their own.
    for (std::size_t at = 0; cell.empty() && !counts.empty() && at < row.cells.size(); ++at) {
      const bool is_label =
          !read_leading_number(row.cells[at]) || meaning_of(grid.headings[at]) == Meaning::repeat;
      if (is_label && !is_missing_value(row.cells[at])) count = counts.back();
    }
    if ((has_other_rows && is_summary(row)) || (has_sums && &row == &rows.back()) ||
        (cell.empty() && !count)) {
      grid.warnings.push_back(row.line.cited() + " looks like a total or an average, and is left out");
    } else if (count) {
      counts.push_back(*count);
      grid.rows.push_back(std::move(row));
    } else if (grid.fault.empty()) {
      grid.fault = fmt::format("{}: the client count must be a whole number from 1 to {}", row.line.cited(),
                               kMaxResultClients);
    }
  }
  return counts;
}

}  // namespace contend::importer
