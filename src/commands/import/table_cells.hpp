// Cutting one line of a pasted table into cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

struct Cell {
  std::string text;
  std::size_t begin = 0;  // where it stands on the screen, in aligned text
  std::size_t end = 0;
};

using Cells = std::vector<Cell>;

// psql and Markdown: without emphasis and escapes. A `bordered` line starts with a bar.
Cells split_at_bars(std::string_view line, bool bordered);

// CSV and its kin, with their quoting.
Cells split_at_separator(std::string_view line, char separator);

// Aligned text: at runs of `gap` blanks or more. A number keeps its unit and remark, as in "5 ms (+3%)".
Cells split_at_blanks(std::string_view line, std::size_t gap);

// Blank, or drawn with dashes and the like, or a row of empty cells.
bool is_rule_or_blank(std::string_view line);

}  // namespace contend
