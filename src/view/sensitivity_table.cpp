#include "view/sensitivity_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"

namespace contend {

std::optional<TextTable> sensitivity_table(const Result& result) try {
  const auto found = result.extra.find("sensitivity");
  if (found == result.extra.end()) return std::nullopt;
  TextTable table{
      .title = fmt::format(
          "Each ratio with one of {} fitted or guessed figures divided or multiplied by {} (simulated)",
          found->at("figures").get<int>(), found->at("factor").get<double>()),
      .headings{"clients", "ratio of", "ratio", "lowest", "highest", "verdict", "depends most on"},
      .footnotes{"Each trial is one run, so the range includes the noise between seeds."}};
  for (const Json& row : found->at("ratios")) {
    const auto text = [&](const char* key) {
      return row.at(key).is_null() ? "" : row.at(key).get<std::string>();
    };
    const auto number = [&](const char* key) { return fmt::format("{:.2f}", row.at(key).get<double>()); };
    table.rows.push_back({row.at("clients").dump(), text("column") + " / " + text("to"), number("ratio"),
                          number("low"), number("high"), text("verdict"),
                          text("verdict") == "no difference" ? "" : text("depends_most_on")});
  }
  return table;
} catch (const Json::exception& error) {
  throw InputError(
      fmt::format("the result's \"sensitivity\" is malformed ({}); remove that key", error.what()));
}

void append_sensitivity_columns(TextTable& table, const Result& result) {
  constexpr std::size_t kFirstShown = 3;  // after the clients, the ratio's name and the ratio
  const std::optional<TextTable> found = sensitivity_table(result);
  if (!found) return;
  for (const std::vector<std::string>& ratio : found->rows) {
    const auto row =
        std::ranges::find_if(table.rows, [&](const auto& cells) { return cells[0] == ratio[0]; });
    if (row == table.rows.end()) continue;
    for (std::size_t at = kFirstShown; at < ratio.size(); ++at) {
      const std::string heading = fmt::format("{} sensitivity: {}", ratio[1], found->headings[at]);
      const auto column = std::ranges::find(table.headings, heading) - table.headings.begin();
      if (column == std::ssize(table.headings)) table.headings.push_back(heading);
      row->resize(table.headings.size());
      (*row)[column] = ratio[at];
    }
  }
  for (std::vector<std::string>& row : table.rows) row.resize(table.headings.size());
}

}  // namespace contend
