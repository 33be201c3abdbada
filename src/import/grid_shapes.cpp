// Makes grids from text in which the client counts do not run down a column.
#include <fmt/format.h>

#include <algorithm>

#include "import/cells.hpp"
#include "import/grid.hpp"
#include "import/numbers.hpp"
#include "import/vocabulary.hpp"
#include "support/text.hpp"

namespace contend::importer {

Grid transposed(Grid table, std::size_t first_count, std::size_t end) {
  Grid grid{table.header, table.separator, {"clients"}, {}, {0}, {"", "", table.headings[first_count - 1]}};
  for (std::size_t at = first_count; at < end; ++at)
    grid.rows.push_back({table.header, {table.headings[at]}});
  for (GridRow& row : table.rows) {
    std::string label;  // made of the cells that differ between rows
    for (std::size_t at = 0; at < first_count; ++at) {
      std::string& text = row.cells[at];
      if (text.empty() && at + 1 < first_count && &row != table.rows.data()) text = (&row - 1)->cells[at];
      const auto differs = [&](const GridRow& other) {
        return !other.cells[at].empty() && other.cells[at] != text;
      };
      if (first_count > 1 && std::ranges::none_of(table.rows, differs)) continue;
      const std::string name =
          bare_title(table.headings[at].substr(0, table.headings[at].find_first_of("\\/")));
      const std::string prefix = meaning_of(name) == Meaning::repeat ? "run " : name + "=";
      label = join_words(label, read_number(text) && !name.empty() ? prefix + text : text);
    }
    grid.headings.push_back(label.empty() ? row.cells[0] : label);
    for (std::size_t at = first_count; at < end; ++at)
      grid.rows[at - first_count].cells.push_back(row.cells[at]);
  }
  return grid;
}

Grid grid_of_list(const std::vector<PastedLine>& lines) {
  // In "clients 8 tps 400" the throughput follows its unit, and in "400 tps 8 clients" it precedes it.
  static const Pattern kThroughput(R"(\btps[ =:]+(\d[\d.,]*k?)|(?<![\w.,])(\d[\d.,]* ?k?) ?tps\b)"
                                   R"((?![ =:]+\d[\d.,]*+(?! ?(?:client|conn|thread|ms|%))))");
  static const Pattern kWord(R"((?<![\w.])[a-z][\w.=-]*)");
  Grid grid{.separator = '=', .headings = {"section", "label", "clients", "tps"}, .client_columns = {2}};
  std::string section;
  for (const PastedLine& line : lines) {
    const Match tps = kThroughput.find(line.text);
    std::string rest = kThroughput.blank_out(line.text);
    const Match clients = tps ? find_client_label(rest, /*or_threads=*/true) : Match();
    if (!tps && !is_rule_or_blank(line.text)) section = bare_title(line.text);
    if (!count_in(clients)) continue;
    std::string value = fmt::format("{}{}", tps[1], tps[2]), label;
    value.erase(value.find_last_not_of("., ") + 1);
    grid.rows.push_back({line, {section, "", std::to_string(*count_in(clients)), value}});
    if (kThroughput.find(rest))
      grid.fault = line.cited() + ": this line has two throughputs; give each a line";
    rest.replace(clients.begin, clients.end - clients.begin, " ");
    for (Match word; (word = kWord.find(rest)); rest.erase(0, word.end)) label.append(" ").append(word[0]);
    grid.rows.back().cells[1] = trim(label);
  }
  if (!grid.rows.empty()) grid.header = grid.rows[0].line;
  return grid;
}

}  // namespace contend::importer
