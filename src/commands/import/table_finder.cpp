#include "commands/import/table_finder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "commands/import/pasted_number.hpp"
#include "result/result.hpp"
#include "commands/import/table_cells.hpp"
#include "commands/import/table_headings.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::size_t kLongestTableLine = 1 << 18;
constexpr std::size_t kWidestTable = 5 * kMaxResultColumns + 2;  // our CSV has four more cells for each ratio

// One way to cut lines into cells.
struct TableStyle {
  char separator;
  std::size_t gap = 0;
  bool bordered = false;
  bool quoted = false;  // CSV with bars for commas

  Cells cut(std::string_view line) const {
    if (line.size() > kLongestTableLine) return {};
    if (separator == '|' && !quoted) return split_at_bars(line, bordered);
    if (separator != ' ') return split_at_separator(line, separator);
    if (!trim(line).starts_with("# ")) return split_at_blanks(line, gap);
    std::string uncommented(line);  // a comment, or "# clients"
    uncommented[line.find('#')] = ' ';
    return split_at_blanks(uncommented, gap);
  }
};

std::vector<TableStyle> styles_for(std::string_view header) {
  std::vector<TableStyle> styles;
  for (const char separator : {'|', '\t', ';', ','}) {
    if (header.find(separator) != std::string_view::npos)
      styles.push_back({separator, 0, trim(header).starts_with('|'), trim(header).starts_with('"')});
  }
  if (header.find('|') == std::string_view::npos) styles.insert(styles.end(), {{' ', 2}, {' ', 1}});
  return styles;
}

// Trying each line of a long log as a header would take most of the time of importing it.
bool is_from_pgbench(std::string_view line) {
  static constexpr std::array<std::string_view, 12> kPhrases{
      "tps = ",         "progress: ",           "transaction type: ",  "scaling factor: ",
      "query mode: ",   "number of clients: ",  "number of threads: ", "number of tries: ",
      "transactions: ", "actually processed: ", "latency average",     "connection time = "};
  const bool has_wide_gaps =
      line.find_first_of("|\t") != std::string_view::npos || trim(line).find("  ") != std::string_view::npos;
  return !has_wide_gaps && line.find_first_of(":=") != std::string_view::npos &&
         std::ranges::any_of(
             kPhrases, [&](std::string_view phrase) { return line.find(phrase) != std::string_view::npos; });
}

std::size_t count_numbers(const Cells& cells) {
  return static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), [](const Cell& cell) {
    return read_leading_number(cell.text).is_number() || read_throughput(cell.text).is_number();
  }));
}

// Puts each cell under the one heading that it overlaps on the screen. Empty if that is not plain.
Cells align_under(const Cells& headings, const Cells& cells) {
  Cells placed(headings.size());
  auto heading = headings.begin();
  for (const Cell& cell : cells) {
    while (heading != headings.end() && heading->end <= cell.begin) ++heading;
    if (heading == headings.end() || heading->begin >= cell.end) return {};
    if (heading + 1 != headings.end() && (heading + 1)->begin < cell.end) return {};
    placed[static_cast<std::size_t>(heading++ - headings.begin())] = cell;
  }
  return placed;
}

// Headings of several words with single blanks between them: each word joins the cell nearest below it.
Cells gather_over(const Cells& words, const Cells& row) {
  if (row.size() < 2 || words.size() <= row.size() || words.size() > 100 || count_numbers(row) < row.size())
    return {};
  Cells headings(row.size());
  for (const Cell& word : words) {
    const auto distance = [&](const Cell& cell) {
      return static_cast<long>(std::max(word.begin, cell.begin)) -
             static_cast<long>(std::min(word.end, cell.end));
    };
    const auto nearest =
        std::min_element(row.begin(), row.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
    Cell& heading = headings[static_cast<std::size_t>(nearest - row.begin())];
    heading = heading.text.empty() ? word : Cell{heading.text + " " + word.text, heading.begin, word.end};
  }
  const bool fits = std::all_of(headings.begin(), headings.end(),
                                [](const Cell& c) { return !c.text.empty() && c.text.size() < 24; });
  return fits ? headings : Cells();
}

class TableFinder {
 public:
  TableFinder(const std::vector<PastedLine>& lines, const std::string& source,
              const std::string& client_heading)
      : source_(source), client_heading_(client_heading) {
    for (const PastedLine& line : lines) {
      if (!is_rule_or_blank(line.text)) lines_.push_back(&line);
    }
  }

  std::vector<PastedTable> find() {
    std::vector<PastedTable> tables;
    std::size_t previous_end = 0;
    for (std::size_t header = 0; header + 1 < lines_.size();) {
      if (!read_table_at(header)) {
        ++header;
        continue;
      }
      for (std::size_t above = header; above > previous_end && table_.titles.size() < 2; --above) {
        table_.titles.push_back(lines_[above - 1]->text);
      }
      tables.push_back(std::move(table_));
      header = previous_end = next_;
    }
    return tables;
  }

 private:
  [[noreturn]] void refuse(const PastedLine& line, const std::string& fault) const {
    throw InputError(fmt::format("{}, {}: {}", source_, line.cited(), fault));
  }

  bool is_aligned() const { return style_.separator == ' '; }

  bool read_table_at(std::size_t header) {
    const std::string& text = lines_[header]->text;
    if (is_from_pgbench(text) || is_from_pgbench(lines_[header + 1]->text)) return false;
    for (const TableStyle& style : styles_for(text)) {
      style_ = style;
      headings_ = style.cut(text);
      if (is_aligned()) supply_corner(*lines_[header + 1]);
      if (headings_.size() < 2 || headings_.size() > kWidestTable) continue;
      table_ = {lines_[header], style.separator};
      next_ = header + 1;
      if (read_sideways() || read_upright()) return true;
      if (style.gap != 1 || !find_client_heading(headings_, client_heading_)) continue;
      headings_ = gather_over(headings_, style.cut(lines_[next_ = header + 1]->text));
      if (!headings_.empty() && read_upright()) return true;
    }
    return false;
  }

  // Rows labelled "8 clients" need no heading above the label.
  void supply_corner(const PastedLine& first_row) {
    const Cells cells = style_.cut(first_row.text);
    if (headings_.empty() || cells.size() != headings_.size() + 1 || cells[0].end > headings_[0].begin)
      return;
    if (find_labelled_clients(cells[0].text))
      headings_.insert(headings_.begin(), {"clients", 0, cells[0].end});
  }

  // The line's cells, one for each heading if they can be made to fit.
  Cells cells_of(const PastedLine& line) const {
    Cells cells = style_.cut(line.text);
    if (!is_aligned()) {
      while (cells.size() > headings_.size() && cells.back().text.empty()) cells.pop_back();
      return cells;
    }
    for (const std::size_t gap : {2, 1}) {
      cells = TableStyle{' ', gap}.cut(line.text);
      if (cells.size() == headings_.size()) return cells;
    }

    const Cells placed = align_under(headings_, cells);
    return placed.empty() ? cells : placed;
  }

  std::optional<int> clients_in(const Cells& cells) const {
    return clients_at_ < cells.size() ? read_client_count(cells[clients_at_].text) : std::nullopt;
  }

  bool is_row(const Cells& cells) const {
    if (!clients_in(cells) || cells.size() < 2) return false;
    if (!is_aligned() && cells.size() == headings_.size()) return true;
    const auto absent = std::count_if(cells.begin(), cells.end(),
                                      [](const Cell& cell) { return means_no_figure(cell.text); });
    const std::size_t figures = count_numbers(cells) + static_cast<std::size_t>(absent);
    // A sentence has fewer figures than words.
    return figures >= 2 && figures * 2 >= cells.size() + (cells.size() == headings_.size() ? 0 : 1);
  }

  bool is_row_at(std::size_t at) const { return at < lines_.size() && is_row(cells_of(*lines_[at])); }

  bool read_upright() {
    const std::optional<std::size_t> named = find_client_heading(headings_, client_heading_);
    if (!named && (is_aligned() || !client_heading_.empty() || count_numbers(headings_) > 0)) return false;
    clients_at_ = named.value_or(0);
    if ((is_aligned() && clients_at_ > 3) || read_client_count(headings_[clients_at_].text)) return false;
    Cells first = cells_of(*lines_[next_]);
    if (!named && (first.empty() || !find_labelled_clients(first[0].text))) return false;
    if (first.size() == headings_.size() && count_numbers(first) == 0 &&
        !find_client_heading(first, client_heading_) && is_row_at(next_ + 1)) {
      for (std::size_t i = 0; i < first.size(); ++i)
        if (!is_rule_or_blank(first[i].text))
          headings_[i].text = std::string(trim(headings_[i].text + " " + first[i].text));
      first = cells_of(*lines_[++next_]);  // that was a second line of headings
    }
    // Tabs may only align, and then their number means nothing.
    const bool must_fit = is_aligned() || (style_.separator == '\t' &&
                                           lines_[next_ - 1]->text.find("\t\t") != std::string::npos);
    const bool misfit = first.size() != headings_.size();
    if (misfit && (must_fit || (style_.separator == '\t' && first.size() > headings_.size()))) return false;
    if (!is_row(first) && !is_bad_row(first)) return false;
    for (std::size_t i = 0; i < headings_.size(); ++i) {
      if (i != clients_at_) table_.headings.push_back(headings_[i].text);
    }
    while (next_ < lines_.size() && read_row()) ++next_;
    return true;
  }

  // All figures, and yet no client count: 0, -4, 2.5 or nothing.
  bool is_bad_row(const Cells& cells) const {
    if (cells.size() != headings_.size() || clients_in(cells) || count_numbers(cells) + 1 < cells.size())
      return false;
    const std::string& count = cells[clients_at_].text;
    return count.size() < 24 && std::any_of(count.begin(), count.end(), is_digit) && !is_letter(count[0]) &&
           count.find(' ') == std::string::npos;
  }

  bool read_row() {
    const PastedLine& line = *lines_[next_];
    Cells cells = cells_of(line);
    if (is_bad_row(cells)) {
      refuse(line, fmt::format("the client count must be a whole number from 1 to {}", kMaxResultClients));
    }
    if (!is_row(cells)) return pass_over(line, cells);
    if (cells.size() < headings_.size() && !is_aligned()) complete(line, cells);
    if (cells.size() != headings_.size()) {
      refuse(line, fmt::format("this row has {} cells under {} headings; {}", cells.size(), headings_.size(),
                               style_.separator == ',' ? "quote numbers that hold commas"
                                                       : "write - for a missing figure"));
    }
    PastedRow& row = table_.rows.emplace_back(PastedRow{&line, *clients_in(cells)});
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i != clients_at_) row.cells.push_back(std::move(cells[i].text));
    }
    if (table_.rows.size() * headings_.size() > 5 * kMaxResultCells)
      refuse(line, "the table is too large; split it");
    return true;
  }

  // A total or a remark among the rows does not end the table.
  bool pass_over(const PastedLine& line, const Cells& cells) {
    if (!is_row_at(next_ + 1) || (cells.size() > 1 && find_client_heading(cells, client_heading_)))
      return false;
    table_.warnings.push_back(line.cited() + " has no client count and figures, and is left out");
    return true;
  }

  // A short row was wrapped by a mailer, or its empty last cells were trimmed.
  void complete(const PastedLine& line, Cells& cells) {
    if (style_.separator == '|' && next_ + 1 < lines_.size() && !is_row_at(next_ + 1)) {
      const Cells joined = style_.cut(line.text + " " + lines_[next_ + 1]->text);
      if (joined.size() == headings_.size()) {
        cells = joined;
        ++next_;
        return;
      }
    }
    table_.warnings.push_back(line.cited() + " is short; its last cells are taken as empty");
    cells.resize(headings_.size());
  }

  // The client counts run along the top, and each row is a contender.
  bool read_sideways() {
    std::vector<int> counts;
    for (std::size_t i = 1; i < headings_.size(); ++i) {
      const std::optional<int> count = read_client_count(headings_[i].text);
      if (!count || (!counts.empty() && *count <= counts.back())) return false;
      counts.push_back(*count);
    }
    const Cell& corner = headings_[0];
    const bool named = find_client_heading({corner}, client_heading_) ||
                       to_lower(corner.text).find("client") != std::string::npos;
    if (named ? read_client_count(corner.text).has_value() : !find_labelled_clients(headings_[1].text))
      return false;
    if (counts.size() < 2) return false;
    for (const int count : counts) table_.rows.push_back({table_.header, count});
    for (; next_ < lines_.size(); ++next_) {
      const Cells cells = cells_of(*lines_[next_]);
      if (cells.size() != headings_.size() || count_numbers(cells) == 0 ||
          find_client_heading({cells[0]}, client_heading_))
        break;
      if (table_.headings.empty() && read_client_count(cells[0].text)) break;  // versions along the top
      table_.headings.push_back(cells[0].text);
      for (std::size_t i = 0; i < counts.size(); ++i) table_.rows[i].cells.push_back(cells[i + 1].text);
    }
    if (table_.headings.empty()) table_.rows.clear();
    return !table_.headings.empty();
  }

  const std::string& source_;
  const std::string& client_heading_;
  std::vector<const PastedLine*> lines_;  // without rules and blank ones

  // The table being read.
  TableStyle style_{' '};
  Cells headings_;
  std::size_t clients_at_ = 0;
  std::size_t next_ = 0;
  PastedTable table_{};
};

}  // namespace

std::vector<PastedTable> find_tables(const std::vector<PastedLine>& lines, const std::string& source,
                                     const std::string& client_heading) {
  return TableFinder(lines, source, client_heading).find();
}

const PastedLine* find_any_table(const std::vector<PastedLine>& lines) {
  const PastedLine* above = nullptr;
  for (const PastedLine& line : lines) {
    if (is_rule_or_blank(line.text)) continue;
    for (const TableStyle& style : above != nullptr ? styles_for(above->text) : std::vector<TableStyle>()) {
      const Cells cells = style.cut(line.text);
      if (count_numbers(cells) * 2 >= std::max<std::size_t>(cells.size(), 2) && cells.size() >= 2 &&
          cells.size() == style.cut(above->text).size())
        return above;
    }
    above = &line;
  }
  return nullptr;
}

}  // namespace contend
