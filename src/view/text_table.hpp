// A table of text, and the formats that every command prints one in.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace contend {

enum class Format { table, markdown, csv, json, mail };

// How long a line may be in this format, if there is a limit.
std::optional<std::size_t> line_width(Format format);

struct TextTable {
  std::string title;  // may have several lines
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;  // A short row ends in empty cells.
  std::vector<std::string> footnotes;

  // CSV has no title or footnotes. If this is set, as to "simulated", it has a last column `origin` instead.
  std::string origin;

  // Pads a column's cells on the right, so that the numbers at their starts line up whatever follows them.
  void pad_column(std::size_t column);

  // Whether every cell of the column is blank or starts with a number. Such a column is aligned to the right.
  bool is_numeric(std::size_t column) const;
};

// Cells stay text: Markdown's marks are escaped, and no CSV cell can be taken for a formula. A table is
// made to fit a mail, or the terminal if standard output is one. `format` must not be JSON, because each
// command has a document of its own.
std::string render(const TextTable& table, Format format);
std::string render(const std::vector<TextTable>& tables, Format format);

// Escapes a line that is printed beside the tables, as their titles are escaped.
std::string render_line(const std::string& text, Format format);

}  // namespace contend
