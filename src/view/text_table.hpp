// A table of text, and the formats that every command prints one in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

enum class Format { table, markdown, csv, json };

// The value of --format. Throws InputError.
Format parse_format(std::string_view name);

struct TextTable {
  std::string title;  // may have several lines
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;  // A short row ends in empty cells.
  std::vector<std::string> footnotes;

  // CSV has no title or footnotes. If this is set, as to "simulated", it has a last column `origin` instead.
  std::string origin;
};

// Columns of numbers are aligned to the right. Cells stay text: Markdown's marks are escaped, and no CSV cell
// can be taken for a formula. Not for JSON: each command has a document of its own.
std::string render(const TextTable& table, Format format);

}  // namespace contend
