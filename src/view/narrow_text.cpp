#include "view/narrow_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::size_t kBetweenColumns = 3;
constexpr std::size_t kShortHeading = 11;

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

std::size_t width_of_cells(const TextTable& table, std::size_t column) {
  std::size_t width = 1;
  for (const auto& row : table.rows) width = std::max(width, display_width(row[column]));
  return width;
}

std::size_t width_of_column(const TextTable& table, std::size_t column) {
  return std::max(width_of_cells(table, column), display_width(table.headings[column])) + kBetweenColumns;
}

std::size_t width_of(const TextTable& table) {
  std::size_t width = 0;
  for (std::size_t column = 0; column < table.headings.size(); ++column)
    width += width_of_column(table, column);
  return width - 1;
}

std::string key_number(std::size_t number) {
  return (number < 26 ? "" : key_number(number / 26 - 1)) + static_cast<char>('A' + number % 26);
}

// The heading of a ratio is made of the keys of its two columns, where they have keys.
void shorten_headings(TextTable& table) {
  std::map<std::string, std::string> keys;
  std::vector<std::string> legend;
  for (std::size_t column = 1; column < table.headings.size(); ++column) {
    std::string& heading = table.headings[column];
    const std::size_t slash = heading.find(" / ");
    if (slash != std::string::npos && keys.contains(heading.substr(slash + 3))) {
      const std::string below = heading.substr(slash + 3);
      std::string above = heading.substr(0, slash);
      if (!keys.contains(above)) above += below.substr(std::min(below.find(' '), below.size()));
      if (keys.contains(above)) {
        heading = keys[above] + "/" + keys[below];
        continue;
      }
    }
    if (display_width(heading) <= std::max(kShortHeading, width_of_cells(table, column))) {
      keys[heading] = heading;
      continue;
    }
    const std::string key = key_number(legend.size());
    legend.push_back(fmt::format("{}: {}", key, heading));
    heading = keys[heading] = key;
  }
  table.footnotes.insert(table.footnotes.begin(), legend.begin(), legend.end());
}

// How many columns name a row, and are repeated in each part of a table that is split.
std::size_t naming_columns(const TextTable& table, std::size_t width) {
  const bool has_row_for_each_column = table.headings.size() > 2 && table.headings[1] == "column";
  return has_row_for_each_column && width_of_column(table, 0) + width_of_column(table, 1) <= width * 2 / 3
             ? 2
             : 1;
}

void wrap_cells(TextTable& table, std::size_t width) {
  const std::size_t names_width =
      width_of_column(table, 0) + (naming_columns(table, width) > 1 ? width_of_column(table, 1) : 0);
  const auto limit = [&](std::size_t column) {
    return column == 0 ? width / 2 : width - std::min(width * 2 / 3, names_width) - 2 * kBetweenColumns;
  };
  std::vector<std::vector<std::string>> rows;
  for (const auto& row : table.rows) {
    const std::size_t first = rows.size();
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::vector<std::string> lines = display_width(row[column]) <= limit(column)
                                                 ? std::vector{row[column]}
                                                 : wrapped(row[column], limit(column));
      rows.resize(std::max(rows.size(), first + lines.size()), std::vector<std::string>(row.size()));
      for (std::size_t line = 0; line < lines.size(); ++line) rows[first + line][column] = lines[line];
    }
  }
  table.rows = std::move(rows);
}

std::vector<TextTable> split_columns(const TextTable& table, std::size_t width) {
  std::vector<TextTable> parts;
  const auto copy_column = [&](std::size_t column) {
    parts.back().headings.push_back(table.headings[column]);
    for (std::size_t row = 0; row < table.rows.size(); ++row)
      parts.back().rows[row].push_back(table.rows[row][column]);
  };
  const auto width_with_companion = [&](std::size_t column) {
    const std::string next = column + 1 < table.headings.size() ? table.headings[column + 1] : "";
    const bool has_companion = next == kModelRangeHeading || next == kRatioHeading;
    return width_of_column(table, column) + (has_companion ? width_of_column(table, column + 1) : 0);
  };
  const std::size_t names = naming_columns(table, width);
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    if (column == 0 || (column > names && width_of(parts.back()) + width_with_companion(column) > width)) {
      parts.emplace_back().rows.resize(table.rows.size());
      for (std::size_t name = 0; name < names; ++name) copy_column(name);
    }
    if (column >= names) copy_column(column);
  }
  for (TextTable& part : parts) {
    std::erase_if(part.rows, [](const auto& row) { return std::ranges::all_of(row, &std::string::empty); });
  }
  return parts;
}

std::vector<TextTable> fitted(TextTable table, std::size_t width) {
  if (width_of(table) > width) wrap_cells(table, width);
  return split_columns(table, width);
}

}  // namespace

std::size_t display_width(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (display_width(text) > width) {
    std::size_t end = 0;
    for (std::size_t seen = 0; !starts_character(text[end]) || seen++ < width;) ++end;
    const std::size_t space = text.rfind(' ', end);
    const std::size_t length = space == std::string_view::npos || space == 0 ? end : space;
    lines.emplace_back(text.substr(0, length));
    text = trim(text.substr(length));
  }
  lines.emplace_back(text);
  return lines;
}

std::string wrapped_command(std::string_view command, std::size_t width) {
  constexpr std::size_t kRoomToBreak = 4;  // for the rest of an escape, a closing quote and a backslash
  std::string text;
  std::string line;
  std::size_t last_space = 0;  // in the line, outside quotes
  bool quoted = false;
  bool escaped = false;
  for (const char byte : command) {
    if (display_width(line) + kRoomToBreak >= width && starts_character(byte) && !escaped) {
      if (last_space > 2) {
        text += line.substr(0, last_space) + " \\\n";
        line = " " + line.substr(last_space);
      } else {
        text += line + (quoted ? "'\\\n" : "\\\n");
        line = quoted ? "'" : "";
      }
      last_space = 0;
    }
    if (byte == ' ' && !quoted && !escaped) last_space = line.size();
    if (byte == '\'' && !escaped) quoted = !quoted;
    escaped = byte == '\\' && !quoted && !escaped;
    line += byte;
  }
  return text + line + '\n';
}

std::vector<TextTable> narrowed(TextTable table, std::size_t width) {
  for (auto& row : table.rows) row.resize(table.headings.size());
  std::vector<TextTable> parts = fitted(table, width);
  // Keys are harder to read than names, so they are used only if they save something.
  const auto is_too_wide = [&](const TextTable& part) { return width_of(part) > width; };
  if (width_of(table) > width) {
    TextTable with_keys = table;
    shorten_headings(with_keys);
    std::vector<TextTable> shorter = fitted(with_keys, width);
    if (shorter.size() < parts.size() || parts.size() == 1 || std::ranges::any_of(parts, is_too_wide)) {
      parts = std::move(shorter);
      table = std::move(with_keys);
    }
  }
  if (parts.empty()) parts.emplace_back();
  for (const std::string& paragraph : split(table.title, '\n')) {
    for (const std::string& line : wrapped(paragraph, width))
      parts.front().title += (parts.front().title.empty() ? "" : "\n") + line;
  }
  for (const std::string& footnote : table.footnotes)
    std::ranges::move(wrapped(footnote, width), std::back_inserter(parts.back().footnotes));
  return parts;
}

}  // namespace contend
