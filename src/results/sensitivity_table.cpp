#include "results/sensitivity_table.hpp"

#include <fmt/core.h>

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

}  // namespace contend
