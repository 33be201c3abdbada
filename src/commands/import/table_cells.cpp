#include "commands/import/table_cells.hpp"

#include <cctype>
#include <set>

#include "commands/import/pasted_text.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

std::string without_markdown(std::string_view cell) {
  cell = trim(cell);
  while (cell.size() > 2 && cell.front() == cell.back() && cell[cell.size() - 2] != '\\' &&
         std::string_view("*_`").find(cell.front()) != std::string_view::npos) {
    cell = trim(cell.substr(1, cell.size() - 2));
  }
  std::string text;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    const char next = at + 1 < cell.size() ? cell[at + 1] : '\0';
    if (cell[at] == '\\' && std::ispunct(static_cast<unsigned char>(next)) != 0) {
      text += cell[++at];
    } else if (cell[at] == '*' && next == '*') {
      ++at;
    } else {
      text += cell[at];
    }
  }
  return text;
}

bool continues_cell(const std::string& cell, const std::string& word) {
  static const std::set<std::string> units{"ms", "us", "µs", "s", "%", "x", "k", "tps", "±", "+/-", "+-"};
  const bool open =
      cell.rfind('(') != std::string::npos && cell.find(')', cell.rfind('(')) == std::string::npos;
  if (open || cell.ends_with("±") || cell.ends_with("+/-") || cell.ends_with("+-")) return true;
  const bool after_number = is_digit(cell.front()) && is_digit(cell.back());
  return word.starts_with('(') || word.starts_with("±") ||
         (after_number && (units.contains(word) || word.starts_with("client")));
}

}  // namespace

Cells split_at_bars(std::string_view line, bool bordered) {
  line = trim(line);
  const bool doubled = bordered && line.starts_with("||") && line.ends_with("||");  // a heading in Jira
  if (bordered && line.starts_with('|')) line.remove_prefix(doubled ? 2 : 1);
  Cells cells;
  std::size_t start = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\\') {
      ++at;
    } else if (line[at] == '|') {
      cells.push_back({without_markdown(line.substr(start, at - start))});
      if (doubled && line.substr(at).starts_with("||")) ++at;
      start = at + 1;
    }
  }
  if (!bordered || start < line.size()) cells.push_back({without_markdown(line.substr(start))});
  return cells;
}

Cells split_at_separator(std::string_view line, char separator) {
  Cells cells(1);
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    std::string& text = cells.back().text;
    if (quoted && line.substr(at).starts_with("\"\"")) {
      text += line[at++];
    } else if (line[at] == '"' && (quoted || trim(text).empty() || text == "=")) {
      if (!quoted) text.clear();
      quoted = !quoted;
    } else if (line[at] == separator && !quoted) {
      cells.emplace_back();
    } else {
      text += line[at];
    }
  }
  for (Cell& cell : cells) {
    const std::string_view text = trim(cell.text);
    const bool guarded = text.starts_with('\'') && text.find_first_of("=+-@'", 1) == 1;  // against formulas
    cell.text = std::string(text.substr(guarded ? 1 : 0));
  }
  return cells;
}

Cells split_at_blanks(std::string_view line, std::size_t gap) {
  Cells words;
  std::size_t column = 0;
  bool in_word = false;
  for (const char c : line) {
    const bool blank = c == ' ' || c == '\t';
    if (!blank && !in_word) words.push_back({"", column});
    in_word = !blank;
    column = c == '\t' ? (column + 1) / 8 * 8 + 8 : column + ((c & 0xC0) == 0x80 ? 0 : 1);
    if (blank) continue;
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
  return line.find_first_not_of(" \t-=+|:_~,;\"#`*") == std::string_view::npos;
}

}  // namespace contend
