#include "import/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "import/cells.hpp"
#include "import/numbers.hpp"
#include "import/vocabulary.hpp"
#include "result/result.hpp"
#include "support/text.hpp"

namespace contend::importer {
namespace {

constexpr std::size_t kMaxLineBytes = 1 << 18;
constexpr std::size_t kMaxHeadings = 5 * kMaxResultColumns + 2;  // Our CSV adds four for each ratio.

// One way to split lines into cells.
struct Style {
  char separator = ' ';
  std::size_t gap = 0;  // the fewest spaces between cells of aligned text
  char opening = 0;     // the header's first character: a bar for a border, or a quote for CSV with bars

  Cells split(std::string_view line) const {
    if (line.size() > kMaxLineBytes) return {};
    if (separator == '|' && opening != '"') return split_at_bars(line, opening == '|');
    if (separator != ' ') return split_csv(line, separator);
    std::string uncommented(line);
    if (trim(line).starts_with("# ")) uncommented[line.find('#')] = ' ';
    return split_at_spaces(uncommented, gap);
  }
};

std::vector<Style> styles_for(std::string_view header) {
  std::vector<Style> styles;
  for (const char separator : {'|', '\t', ';', ','}) {
    if (header.find(separator) != header.npos) styles.push_back({separator, 0, trim(header).front()});
  }
  if (header.find('|') == header.npos) styles.insert(styles.end(), {{' ', 2}, {' ', 1}});
  return styles;
}

// Returns the lines that may belong to a table. A row of Markdown that was wrapped becomes one line again.
std::vector<PastedLine> table_lines(const std::vector<PastedLine>& lines) {
  const auto has_bar = [](const PastedLine& line) { return line.text.find('|') != std::string::npos; };
  const auto has_border = [](const PastedLine& line) { return trim(line.text).starts_with('|'); };
  std::vector<PastedLine> joined;
  bool bordered = false;  // In a table without a border, a line may start with an empty cell.
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (has_bar(*line) && (line == lines.begin() || !has_bar(line[-1])))
      bordered = has_border(*line) &&
                 std::any_of(line + 1, std::find_if_not(line, lines.end(), has_bar), has_border);
    const std::string_view last = joined.empty() ? "" : trim(joined.back().text), next = trim(line->text);
    const bool continues = has_border(*line) ? next.ends_with('|') && !last.ends_with('|') : has_bar(*line);
    if (bordered && last.starts_with('|') && continues) {
      joined.back().text.append(" ").append(next);
    } else {
      joined.push_back(*line);
    }
  }
  std::erase_if(joined, [](const PastedLine& line) { return is_rule_or_blank(line.text); });
  return joined;
}

// Trying each line of a long pgbench log as a header would take most of the time of importing it.
bool is_from_pgbench(std::string_view line) {
  static constexpr std::string_view kPhrases[] = {"tps = ",           "progress: ",   "transaction type: ",
                                                  "scaling factor: ", "query mode: ", "number of ",
                                                  "latency average",  "time = "};
  return line.find_first_of("|\t") == line.npos && trim(line).find("  ") == line.npos &&
         line.find_first_of(":=") != line.npos &&
         std::ranges::any_of(kPhrases, [&](auto phrase) { return line.find(phrase) != line.npos; });
}

bool is_count(const Cell& cell) { return read_client_count(cell.text).has_value(); }

std::size_t count_numbers(const Cells& cells) {
  return std::ranges::count_if(cells, [](const Cell& cell) {
    return read_leading_number(cell.text) || !split_runs(cell.text).empty();
  });
}

std::vector<std::string> texts_of(const Cells& cells) {
  std::vector<std::string> texts;
  for (const Cell& cell : cells) texts.push_back(cell.text);
  return texts;
}

// Joins each of the `parts` to the one of `places` that is nearest to it on the screen.
Cells gather(const Cells& parts, const Cells& places) {
  Cells gathered(places.size());
  for (const Cell& part : parts) {
    const auto distance = [&](const Cell& place) {
      return long(std::max(part.begin, place.begin)) - long(std::min(part.end, place.end));
    };
    Cell& cell = gathered[std::ranges::min_element(places, {}, distance) - places.begin()];
    cell = cell.text.empty() ? part : Cell{cell.text + " " + part.text, cell.begin, part.end};
  }
  return gathered;
}

// Tries to read one table, in one style, from a given header line on.
class GridReader {
 public:
  GridReader(const std::vector<PastedLine>& lines, std::size_t header, Style style, const std::string& wanted)
      : lines_(lines), style_(style), wanted_(wanted), headings_(style.split(lines[header].text)) {
    grid = {lines[header], style.separator};
    next = header + 1;
  }

  bool read() {
    if (headings_.empty() || headings_.size() > kMaxHeadings) return false;
    const Cells first = style_.split(lines_[next].text);
    // Rows labelled "8 clients" need no heading above the label.
    if (is_aligned() && first.size() == headings_.size() + 1 && first[0].end <= headings_[0].begin &&
        find_client_label(first[0].text, /*or_threads=*/true))
      headings_.insert(headings_.begin(), {"clients", 0, first[0].end});
    if (headings_.size() < 2) return false;
    const Cells original = headings_;
    const bool counts_on_top = std::ranges::count_if(headings_, [](const Cell& heading) {
                                 return find_client_label(heading.text) && read_client_count(heading.text);
                               }) > 1;
    if (!counts_on_top && read_upright()) return true;
    headings_ = original;
    groups_.clear();
    if (read_sideways()) return true;
    // With single spaces, only the numbers below show which words form one heading.
    if (style_.gap != 1 || first.size() < 2 || headings_.size() <= first.size() || headings_.size() > 100 ||
        count_numbers(first) < first.size())
      return false;
    headings_ = gather(headings_, first);
    return std::ranges::all_of(headings_, [](auto& h) { return !h.text.empty() && h.text.size() < 24; }) &&
           read_upright();
  }

  Grid grid;
  std::size_t next;  // the first line that has not been read

 private:
  bool is_aligned() const { return style_.separator == ' '; }

  std::optional<int> rank_of(const std::string& heading) const {
    if (wanted_.empty()) return client_rank(heading);
    return to_lower(heading) == to_lower(wanted_) ? std::optional(0) : std::nullopt;
  }

  // Returns the cells of a line, one for each heading if they can be made to fit.
  Cells cells_at(std::size_t line) const {
    if (line >= lines_.size()) return {};
    Cells cells = style_.split(lines_[line].text);
    for (auto [column, width] : groups_) {
      if (column >= cells.size()) continue;
      Cells parts = split_at_spaces(cells[column].text, 1);
      if (parts.empty()) parts.resize(width);
      cells.insert(cells.erase(cells.begin() + long(column)), parts.begin(), parts.end());
    }
    while (cells.size() > headings_.size() && cells.back().text.empty()) cells.pop_back();
    if (!is_aligned()) return cells;
    for (const std::size_t gap : {2, 1}) {
      cells = Style{' ', gap}.split(lines_[line].text);
      if (cells.size() == headings_.size()) return cells;
    }
    // Cells are missing, so each of the others must stand under exactly one heading.
    for (const Cells& some : {style_.split(lines_[line].text), cells}) {
      const auto is_placed = [&](const Cell& cell) {
        return std::ranges::count_if(headings_,
                                     [&](auto& h) { return h.begin < cell.end && cell.begin < h.end; }) == 1;
      };
      if (some.size() >= headings_.size() || !std::ranges::all_of(some, is_placed)) continue;
      Cells placed = gather(some, headings_);
      if (std::ranges::count(placed, "", &Cell::text) + some.size() == placed.size()) return placed;
    }
    return cells;
  }

  // Bars may stand only between groups of columns, as in "clients | master  patched".
  void split_groups(Cells first_row, const Cells& upper) {
    first_row.resize(headings_.size());
    for (std::size_t at = headings_.size(); at-- > 0;) {
      const Cells values = split_at_spaces(first_row[at].text, 1);
      Cells parts = split_at_spaces(headings_[at].text, 2);
      if (parts.size() == 1) parts = split_at_spaces(headings_[at].text, 1);
      const std::size_t runs = split_runs(first_row[at].text).size();
      const bool grouped = !is_aligned() && values.size() > 1 && parts.size() == values.size() &&
                           count_numbers(values) == values.size() &&
                           (runs > 2 || !read_throughput(first_row[at].text)) &&
                           (runs == 0 || meaning_of(headings_[at].text) == Meaning::name);
      if (grouped) groups_.emplace_back(at, parts.size());
      if (!grouped) parts = {headings_[at]};
      for (Cell& part : parts) part.text = join_words(upper[at].text, part.text);
      headings_.insert(headings_.erase(headings_.begin() + long(at)), parts.begin(), parts.end());
    }
  }

  bool is_header(const Cells& cells) const {
    return cells.size() > 1 &&
           std::ranges::any_of(cells, [&](auto& cell) { return rank_of(cell.text).has_value(); });
  }

  // A row has something like a count in `column`. A sentence has more words than numbers.
  bool is_row(const Cells& cells, std::size_t column) const {
    if (column >= cells.size() || cells.size() < 2) return false;
    const bool fits = cells.size() == headings_.size();
    const std::string& count = cells[column].text;
    if (!read_client_count(count)) {
      static const Pattern kMalformed(R"(^(?=\S{0,23}$)(?![a-z])\S*\d)");
      return fits && (count.empty() ? !grid.rows.empty() && count_numbers(cells) > 0 && !is_header(cells)
                                    : kMalformed.find(count) && count_numbers(cells) + 1 >= cells.size());
    }
    const auto names_rate = [](const Cell& heading) { return to_lower(heading.text) == "tps"; };
    if (fits && (!is_aligned() || (std::ranges::any_of(headings_, names_rate) && count_numbers(cells) > 1)))
      return true;
    const std::size_t values =
        count_numbers(cells) + std::ranges::count_if(cells, is_missing_value, &Cell::text);
    return values >= 2 && values * 2 >= cells.size() + (fits ? 0 : 1);
  }

  // A line with nothing but a name opens a section of the table.
  static bool is_section(const Cells& cells) {
    return !cells.empty() && std::ranges::any_of(cells[0].text, is_letter) &&
           std::ranges::count(cells, "", &Cell::text) + 1 == std::ssize(cells);
  }

  bool read_upright() {
    const bool named = is_header(headings_);
    const bool has_values = count_numbers(headings_) > 0 || std::ranges::any_of(headings_, is_count);
    if (!named && (is_aligned() || !wanted_.empty() || has_values)) return false;
    Cells below = cells_at(next), upper(headings_.size());
    const bool skips = below.size() == headings_.size() && count_numbers(below) == 0 && !is_header(below);
    const bool has_two_lines = skips && !is_section(below);  // of headings
    if (has_two_lines) upper = headings_;
    for (std::size_t at = 0; has_two_lines && at < below.size(); ++at) headings_[at].text = below[at].text;
    // Headings that recur, as in "tps, latency, tps, latency", are told apart by the line above.
    const std::vector<std::string> texts = texts_of(headings_);
    if (!has_two_lines && next > 1 && std::set(texts.begin(), texts.end()).size() < texts.size()) {
      const Cells above = style_.split(lines_[next - 2].text);
      if (above.size() == upper.size() && above[0].text.empty()) upper = above;
    }
    for (std::size_t at = 2; at < upper.size(); ++at) upper[at] = upper[upper[at].text.empty() ? at - 1 : at];
    split_groups(cells_at(next + (skips ? 1 : 0)), upper);
    const Cells row = cells_at(next + (skips ? 1 : 0));
    std::multimap<int, std::size_t> ranked;
    for (std::size_t at = 0; at < std::min(row.size(), headings_.size()); ++at) {
      std::optional<int> rank = rank_of(headings_[at].text);
      if (!named && find_client_label(row[at].text, /*or_threads=*/true) && read_client_count(row[at].text))
        rank = 0;
      if (rank && is_row(row, at)) ranked.emplace(*rank, at);
    }
    // Tabs may serve only to align the text, and then their number means nothing.
    const bool tabs_align = style_.separator == '\t' && (row.size() > headings_.size() ||
                                                         grid.header.text.find("\t\t") != std::string::npos);
    if (ranked.empty() || (row.size() != headings_.size() && (is_aligned() || tabs_align))) return false;
    for (const auto& [rank, at] : ranked) grid.client_columns.push_back(at);
    if (has_two_lines) ++next;
    read_rows(grid.client_columns[0]);
    return true;
  }

  void read_rows(std::size_t column) {
    grid.headings = texts_of(headings_);
    std::string section;
    for (; next < lines_.size(); ++next) {
      const PastedLine& line = lines_[next];
      Cells cells = cells_at(next);
      if (!is_row(cells, column)) {
        if (!is_row(cells_at(next + 1), column) || is_header(cells)) break;
        if (is_section(cells)) section = bare_title(cells[0].text);
        if (!is_section(cells))
          grid.warnings.push_back(line.cited() + " has no client count, and is left out");
        continue;
      }
      if (cells.size() < headings_.size() && !is_aligned()) complete(cells, column);
      if (cells.size() != headings_.size() && grid.fault.empty()) {
        grid.fault = fmt::format(
            "{}: this row has {} cells under {} headings; {}", line.cited(), cells.size(), headings_.size(),
            style_.separator == ',' ? "quote numbers that contain commas" : "write - for a missing value");
      }
      cells.resize(headings_.size());
      if (!section.empty()) cells.push_back({section});
      grid.rows.push_back({line, texts_of(cells)});
      if (grid.rows.size() * cells.size() <= 5 * kMaxResultCells) continue;
      grid.fault = line.cited() + ": the table is too large; split it";
      break;
    }
    if (grid.rows.back().cells.size() > headings_.size()) grid.headings.emplace_back("section");
    for (GridRow& row : grid.rows) row.cells.resize(grid.headings.size());
  }

  // A short row was wrapped by a mailer, or its empty last cells were trimmed.
  void complete(Cells& cells, std::size_t column) {
    if (style_.separator == '|' && next + 1 < lines_.size() && !is_row(cells_at(next + 1), column)) {
      const Cells joined = style_.split(lines_[next].text + " " + lines_[next + 1].text);
      if (joined.size() == headings_.size()) {
        cells = joined;
        ++next;
      }
    }
    if (cells.size() < headings_.size())
      grid.warnings.push_back(lines_[next].cited() + " is short; its last cells are taken as empty");
    cells.resize(headings_.size());
  }

  // The client counts run along the top, after one or more columns of labels.
  bool read_sideways() {
    const auto first = std::find_if(headings_.begin() + 1, headings_.end(), is_count);
    const auto last = std::find_if_not(first, headings_.end(), is_count);
    const bool is_sentence = is_aligned() && headings_.end() - last > last - first;
    if (last - first < 2 || is_count(headings_[0]) || is_sentence) return false;
    const std::string& corner = first[-1].text;
    if (!rank_of(corner) && to_lower(corner).find("client") == corner.npos &&
        !find_client_label(first->text, true))
      return false;
    for (Cells cells; (cells = cells_at(next)).size() == headings_.size(); ++next) {
      if (count_numbers(cells) == 0 || client_rank(cells[0].text) == 0 ||
          texts_of(cells) == texts_of(headings_))
        break;
      grid.rows.push_back({lines_[next], texts_of(cells)});
    }
    if (grid.rows.empty()) return false;
    grid.headings = texts_of(headings_);
    grid = transposed(grid, first - headings_.begin(), last - headings_.begin());
    return true;
  }

  const std::vector<PastedLine>& lines_;
  const Style style_;
  const std::string& wanted_;
  Cells headings_;
  std::vector<std::pair<std::size_t, std::size_t>> groups_;  // the position and width of each, the last first
};

// `show` splits a wide table into parts that each start with the clients, and gives only the first a title.
bool continues_own_table(const Grid& part, const Grid& whole) {
  const auto is_own_title = [](const std::string& line) { return bool(own_title_in(line)); };
  const int gap = part.header.number - whole.rows.back().line.number;
  return gap == 2 && part.headings[0] == whole.headings[0] && part.column(0) == whole.column(0) &&
         part.fault.empty() && std::ranges::any_of(whole.titles, is_own_title);
}

void append_part(Grid& whole, const Grid& part) {
  whole.headings.insert(whole.headings.end(), part.headings.begin() + 1, part.headings.end());
  for (std::size_t row = 0; row < whole.rows.size(); ++row) {
    const std::vector<std::string>& cells = part.rows[row].cells;
    whole.rows[row].cells.insert(whole.rows[row].cells.end(), cells.begin() + 1, cells.end());
    whole.rows[row].line = part.rows[row].line;
  }
}

}  // namespace

Match own_title_in(const std::string& line) {
  static const Pattern kOwnTitle(R"(^\s*(.*) \((.*)\): (transactions|operations) per second)");
  return kOwnTitle.find(line);
}

std::vector<Grid> find_grids(const std::vector<PastedLine>& pasted, const std::string& client_heading) {
  const std::vector<PastedLine> lines = table_lines(pasted);
  std::vector<Grid> grids;
  for (std::size_t header = 0, previous_end = 0; header + 1 < lines.size(); ++header) {
    if (header < previous_end || is_from_pgbench(lines[header].text) ||
        is_from_pgbench(lines[header + 1].text))
      continue;
    for (const Style& style : styles_for(lines[header].text)) {
      GridReader reader(lines, header, style, client_heading);
      if (!reader.read()) continue;
      for (std::size_t up = 0; up < 2 && header > previous_end + up; ++up)
        reader.grid.titles[up] = lines[header - 1 - up].text;
      // Lines further up are mostly prose, and count only if they state a unit such as "in thousands of tps",
      // or are the title that `show` prints above its lines of settings.
      for (std::size_t up = 2; up < 6 && header > previous_end + up; ++up) {
        const std::string& text = lines[header - 1 - up].text;
        if (unit_in(text).multiplier || own_title_in(text)) reader.grid.titles.push_back(text);
      }
      if (reader.next < lines.size() && trim(lines[reader.next].text).starts_with('('))
        reader.grid.titles.push_back(lines[reader.next].text);
      if (!grids.empty() && continues_own_table(reader.grid, grids.back())) {
        append_part(grids.back(), reader.grid);
      } else {
        grids.push_back(std::move(reader.grid));
      }
      previous_end = reader.next;
      break;
    }
  }
  return grids;
}

std::optional<PastedLine> find_any_header(const std::vector<PastedLine>& pasted) {
  const std::vector<PastedLine> lines = table_lines(pasted);
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    for (const Style& style : styles_for(lines[at].text)) {
      const Cells top = style.split(lines[at].text), row = style.split(lines[at + 1].text);
      if (row.size() > 1 && row.size() == top.size() && !row[0].text.ends_with(':') &&
          count_numbers(row) * 2 >= row.size() && count_numbers(row) > count_numbers(top))
        return lines[at];
    }
  }
  return std::nullopt;
}

}  // namespace contend::importer
