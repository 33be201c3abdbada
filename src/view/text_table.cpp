#include "view/text_table.hpp"

#include <csv.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>

#include "support/text.hpp"
#include "view/narrow_text.hpp"

namespace contend {
namespace {

using TextRow = std::vector<std::string>;

// A longer cell sticks out of its column, so that it cannot make every row as long as itself.
constexpr std::size_t kMaxColumnWidth = 200;

bool starts_like_number(std::string_view cell) {
  const std::size_t digit = cell.find_first_not_of("+-~<>");
  return digit != std::string_view::npos && std::isdigit(static_cast<unsigned char>(cell[digit])) != 0;
}

std::string without_controls(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return text;
}

std::string escape_markdown(const std::string& text) {
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool emphasis = c == '_' && !(in_word(at - 1) && in_word(at + 1));
    const bool link = c == '(' && at > 0 && text[at - 1] == ']';
    const bool struck = c == '~' && text[at + 1] != '\0' && text[at + 1] != ' ';
    if (emphasis || link || struck || std::string_view("\\|*`<&$").find(c) != std::string_view::npos)
      escaped += '\\';
    escaped += c;
  }
  return without_controls(escaped);
}

std::string escape_bars(const std::string& text) {
  const bool wrapped = text.size() > 2 && text.front() == text.back() && text.find_first_of("*_`") == 0;
  if (wrapped || text.find("**") != std::string::npos)
    return escape_markdown(text);  // Otherwise import would take the marks for emphasis.
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : c == '\\' ? "\\\\" : std::string(1, c);
  return without_controls(escaped);
}

// True for one number or percentage, such as "-2.5" or "+3%", and for a lone sign. "-2+3" is a formula.
bool is_signed_number(std::string_view cell) {
  if (cell.starts_with('+') || cell.starts_with('-')) cell.remove_prefix(1);
  if (cell.ends_with('%')) cell.remove_suffix(1);
  double value = 0;
  return cell.find_first_of("0123456789.") == 0
             ? std::from_chars(cell.begin(), cell.end(), value).ptr == cell.end()
             : cell.empty();
}

std::string csv_cell(const std::string& text) {
  std::string cell = without_controls(text);
  const std::string_view start = trim(cell).substr(0, 1);
  if (!is_signed_number(cell) && start.find_first_of("=+-@'") == 0) cell.insert(0, "'");
  if (cell.find_first_of(",;\"|") == std::string::npos) return cell;  // libcsv would quote numbers too
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

// The headings and rows with their cells escaped, and how to lay out each column.
struct TextGrid {
  TextGrid(const TextTable& table, std::string (*escape)(const std::string&))
      : widths(table.headings.size(), 1) {
    for (std::size_t i = 0; i < widths.size(); ++i) numeric.push_back(table.is_numeric(i));
    lines.push_back(table.headings);
    lines.insert(lines.end(), table.rows.begin(), table.rows.end());
    for (TextRow& line : lines) {
      line.resize(widths.size());
      for (std::size_t i = 0; i < line.size(); ++i) {
        line[i] = escape(line[i]);
        widths[i] = std::clamp(display_width(line[i]), widths[i], kMaxColumnWidth);
      }
    }
  }

  std::string joined(const TextRow& line, bool centered) const {
    std::string text;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::size_t room = widths[i] - std::min(widths[i], display_width(line[i]));
      const std::size_t before = centered ? room / 2 : numeric[i] ? room : 0;
      text.append(i == 0 ? " " : " | ").append(before, ' ').append(line[i]).append(room - before, ' ');
    }
    return text;
  }

  std::vector<TextRow> lines;
  std::vector<std::size_t> widths;
  std::vector<bool> numeric;
};

TextTable with_escaped_bars(TextTable table) {
  std::ranges::transform(table.headings, table.headings.begin(), escape_bars);
  for (TextRow& row : table.rows) std::ranges::transform(row, row.begin(), escape_bars);
  return table;
}

std::string render_psql(const TextTable& table) {
  const TextGrid grid(table, [](const std::string& cell) { return cell; });
  std::string text;
  const auto add_line = [&](const std::string& line) {
    text.append(without_controls(line), 0, line.find_last_not_of(' ') + 1) += '\n';
  };
  if (!table.title.empty()) {
    for (const std::string& line : split(table.title, '\n')) add_line(line);
  }
  add_line(grid.joined(grid.lines.front(), true));
  std::string rule;
  for (const std::size_t width : grid.widths) rule.append(rule.empty() ? "" : "+").append(width + 2, '-');
  add_line(rule);
  for (std::size_t i = 1; i < grid.lines.size(); ++i) add_line(grid.joined(grid.lines[i], false));
  for (const std::string& footnote : table.footnotes) add_line(footnote);
  return text;
}

std::string render_markdown(const TextTable& table) {
  const TextGrid grid(table, escape_markdown);
  std::string text;
  if (!table.title.empty()) {
    for (const std::string& line : split(table.title, '\n')) text += escape_markdown(line) + "\n\n";
  }
  text += "|" + grid.joined(grid.lines.front(), false) + " |\n|";
  for (std::size_t i = 0; i < grid.widths.size(); ++i) {
    text.append(grid.widths[i] + 1, '-') += grid.numeric[i] ? ":|" : "-|";
  }
  text += '\n';
  for (std::size_t i = 1; i < grid.lines.size(); ++i)
    text += "|" + grid.joined(grid.lines[i], false) + " |\n";
  for (const std::string& footnote : table.footnotes) text += "\n" + escape_markdown(footnote) + "\n";
  return text;
}

std::string render_csv(const TextTable& table) {
  const TextGrid grid(table, csv_cell);
  std::string text;
  for (const TextRow& line : grid.lines) {
    for (std::size_t i = 0; i < line.size(); ++i) text.append(i == 0 ? "" : ",") += line[i];
    if (!table.origin.empty())
      text += "," + (&line == &grid.lines.front() ? "origin" : csv_cell(table.origin));
    text += '\n';
  }
  return text;
}

}  // namespace

void TextTable::pad_column(std::size_t column) {
  std::size_t width = 0;
  for (const TextRow& row : rows) width = std::max(width, row[column].size());
  for (TextRow& row : rows) {
    if (!row[column].empty()) row[column].resize(width, ' ');
  }
}

bool TextTable::is_numeric(std::size_t column) const {
  return std::ranges::all_of(rows, [&](const TextRow& row) {
    const std::string_view cell = column < row.size() ? trim(row[column]) : "";
    return cell.empty() || cell == "-" || cell == "n/a" || cell == "failed" ||
           starts_like_number(cell.substr(cell.starts_with('?') ? 1 : 0));
  });
}

std::optional<std::size_t> line_width(Format format) {
  constexpr std::size_t kNarrowest = 40;
  if (format == Format::mail) return kMailWidth;
  winsize terminal{};
  if (format != Format::table || ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) != 0 || terminal.ws_col == 0)
    return std::nullopt;
  return std::max<std::size_t>(terminal.ws_col, kNarrowest);
}

std::string render_line(const std::string& text, Format format) {
  return format == Format::markdown ? escape_markdown(text) : without_controls(text);
}

std::string render(const TextTable& table, Format format) {
  if (const std::optional<std::size_t> width = line_width(format)) {
    std::string text;
    for (const TextTable& part : narrowed(with_escaped_bars(table), *width))
      text += (text.empty() ? "" : "\n") + render_psql(part);
    return text;
  }
  if (format == Format::table) return render_psql(with_escaped_bars(table));
  if (format == Format::markdown) return render_markdown(table);
  if (format == Format::csv) return render_csv(table);
  throw std::logic_error("a table of text has no JSON form");
}

std::string render(const std::vector<TextTable>& tables, Format format) {
  std::string text;
  for (const TextTable& table : tables) text += (text.empty() ? "" : "\n") + render(table, format);
  return text;
}

}  // namespace contend
