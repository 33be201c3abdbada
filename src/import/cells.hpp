// Splits one line of a table into cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend::importer {

struct Cell {
  std::string text;
  std::size_t begin = 0;  // its screen columns, in aligned text
  std::size_t end = 0;
};

using Cells = std::vector<Cell>;

// Splits psql and Markdown, and removes emphasis and escapes. A `bordered` line starts with a bar.
Cells split_at_bars(std::string_view line, bool bordered);

// Splits CSV with any separator.
Cells split_csv(std::string_view line, char separator);

// Splits aligned text at `gap` or more spaces. A number keeps its unit and remark, as in "5 ms (+3%)".
Cells split_at_spaces(std::string_view line, std::size_t gap);

// True for an empty line, a horizontal rule and a row of empty cells.
bool is_rule_or_blank(std::string_view line);

}  // namespace contend::importer
