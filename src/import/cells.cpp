#include "import/cells.hpp"

#include <csv.h>

#include <cctype>

#include "import/pasted_text.hpp"
#include "import/pattern.hpp"
#include "support/text.hpp"

namespace contend::importer {
namespace {

std::string without_markdown(std::string_view cell) {
  cell = trim(cell);
  while (cell.size() > 2 && cell.front() == cell.back() && cell[cell.size() - 2] != '\\' &&
         std::string_view("*_`").find(cell.front()) != cell.npos) {
    cell = trim(cell.substr(1, cell.size() - 2));
  }
  std::string text;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    const char next = at + 1 < cell.size() ? cell[at + 1] : '\0';
    const bool bold = cell[at] == '*' && next == '*';
    if (bold || (cell[at] == '\\' && std::ispunct(static_cast<unsigned char>(next)) != 0)) ++at;
    if (!bold) text += cell[at];
  }
  return text;
}

bool continues_cell(const std::string& cell, const std::string& word) {
  static const Pattern kUnit(R"(^(?:[muµ]?s|[%xk]|tps|\+/?-|clients?\W*)$)");
  const bool open = cell.rfind('(') != cell.npos && cell.find(')', cell.rfind('(')) == cell.npos;
  if (open || cell.ends_with("±") || cell.ends_with("+/-") || cell.ends_with("+-")) return true;
  const bool after_number = is_digit(cell.front()) && is_digit(cell.back());
  return word.starts_with('(') || word.starts_with("±") ||
         (after_number && !is_digit(word[0]) && kUnit.find(word));
}

// Spreadsheets write ="007" to keep a number as text, and '=x to keep text from being taken as a formula.
void add_csv_field(void* bytes, std::size_t size, void* cells) {
  std::string_view text = trim({static_cast<const char*>(bytes), size});
  if (text.size() > 2 && text.starts_with("=\"") && text.ends_with('"'))
    text = text.substr(2, text.size() - 3);
  if (text.starts_with('\'') && text.find_first_of("=+-@'", 1) == 1) text.remove_prefix(1);
  static_cast<Cells*>(cells)->push_back({std::string(text)});
}

}  // namespace

Cells split_at_bars(std::string_view line, bool bordered) {
  line = trim(line);
  const bool doubled = bordered && line.starts_with("||") && line.ends_with("||");  // a heading in Jira
  if (bordered && line.starts_with('|')) line.remove_prefix(doubled ? 2 : 1);
  Cells cells;
  std::size_t start = 0;
  for (std::size_t at = 0; at < line.size(); at += line[at] == '\\' ? 2 : 1) {
    if (line[at] != '|') continue;
    cells.push_back({without_markdown(line.substr(start, at - start))});
    if (doubled && line.substr(at).starts_with("||")) ++at;
    start = at + 1;
  }
  if (!bordered || start < line.size()) cells.push_back({without_markdown(line.substr(start))});
  return cells;
}

Cells split_csv(std::string_view line, char separator) {
  Cells cells;
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_parse(&parser, line.data(), line.size(), add_csv_field, nullptr, &cells);
  csv_fini(&parser, add_csv_field, nullptr, &cells);
  csv_free(&parser);
  return cells;
}

Cells split_at_spaces(std::string_view line, std::size_t gap) {
  Cells words;
  std::size_t column = 0;
  bool in_word = false;
  for (const char c : line) {
    const bool space = c == ' ' || c == '\t';
    if (!space && !in_word) words.push_back({"", column});
    in_word = !space;
    column = c == '\t' ? (column + 1) / 8 * 8 + 8 : column + ((c & 0xC0) == 0x80 ? 0 : 1);
    if (space) continue;
    words.back().text += c;
    words.back().end = column;
  }
  Cells cells;
  for (Cell& word : words) {
    const std::size_t distance = cells.empty() ? 0 : word.begin - cells.back().end;
    if (cells.empty() || (distance >= gap && !(distance <= 2 && cells.back().text.size() < 64 &&
                                               continues_cell(cells.back().text, word.text)))) {
      cells.push_back(std::move(word));
    } else {
      cells.back().text += " " + word.text;
      cells.back().end = word.end;
    }
  }
  return cells;
}

bool is_rule_or_blank(std::string_view line) {
  return line.find_first_not_of(" \t-=+|:_~,;\"#`*") == line.npos;
}

}  // namespace contend::importer
