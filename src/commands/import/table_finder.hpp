// Finds the tables in a text, among titles, prose and each other. A table starts at a line that has a heading
// for the client count and is followed by a row with a count under it, and goes on while such rows do.
#pragma once

#include <string>
#include <vector>

#include "commands/import/pasted_text.hpp"

namespace contend {

struct PastedRow {
  const PastedLine* line;
  int clients;
  std::vector<std::string> cells;  // one for each heading
};

struct PastedTable {
  const PastedLine* header;
  char separator;                     // a blank for aligned text
  std::vector<std::string> titles;    // up to two lines above it, the nearest first
  std::vector<std::string> headings;  // without the client count's
  std::vector<PastedRow> rows;
  std::vector<std::string> warnings;
};

// `client_heading` is empty unless the user named it. Throws InputError for a row that does not fit.
std::vector<PastedTable> find_tables(const std::vector<PastedLine>& lines, const std::string& source,
                                     const std::string& client_heading);

// The first line of something like a table, whatever its headings, to cite when none was found.
const PastedLine* find_any_table(const std::vector<PastedLine>& lines);

}  // namespace contend
