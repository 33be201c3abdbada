// The first step in reading a table: text becomes a grid of cells, whatever its punctuation and orientation.
#pragma once

#include <cmath>

#include "import/numbers.hpp"
#include "import/pasted_text.hpp"

namespace contend::importer {

struct GridRow {
  PastedLine line;
  std::vector<std::string> cells;  // one for each heading

  double value(std::size_t column) const { return read_throughput(cells[column]).value().value_or(NAN); }
};

// The client counts of a grid always run down a column. A table with counts along the top is transposed.
struct Grid {
  PastedLine header;
  char separator = ' ';  // a space for aligned text, and '=' for a list
  std::vector<std::string> headings;
  std::vector<GridRow> rows;
  std::vector<std::size_t> client_columns;  // those that could hold the client count, the likeliest first
  std::vector<std::string> titles{"", ""};  // those above it, the nearest first, then a caption below
  std::vector<std::string> warnings;
  std::string fault;  // why a row cannot be read; an error only if the table turns out to be wanted

  std::vector<std::string> column(std::size_t at) const {
    std::vector<std::string> cells;
    for (const GridRow& row : rows) cells.push_back(row.cells[at]);
    return cells;
  }
};

// For a line such as "retag on xeon (simulated): transactions per second", which `show` prints above a table,
// this has the title, the origin and the unit.
Match own_title_in(const std::string& line);

// Finds the tables among titles and prose. `client_heading` is empty unless the user gave one.
std::vector<Grid> find_grids(const std::vector<PastedLine>& lines, const std::string& client_heading);

// Turns each row into a column. The headings from `first_count` to `end` are client counts.
Grid transposed(Grid table, std::size_t first_count, std::size_t end);

// Makes one grid of the lines that each have a client count and a throughput, as in "8 clients: 1200 tps".
// It has no rows if there are no such lines.
Grid grid_of_list(const std::vector<PastedLine>& lines);

// Returns the header of anything that is shaped like a table, to quote when find_grids finds none.
std::optional<PastedLine> find_any_header(const std::vector<PastedLine>& lines);

}  // namespace contend::importer
