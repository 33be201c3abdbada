#include "runs/plan.hpp"

#include <fmt/format.h>

#include <set>

#include "result/name_limit.hpp"
#include "support/errors.hpp"
#include "support/key_value.hpp"
#include "support/quoted_list.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

// One value for each setting that was assigned, and what that adds to a column's name.
struct SettingCombination {
  Choices settings;
  std::string suffix;
};

// A comma also joins the parts of a mix, as in "select-only@9,tpcb@1", which is one value.
std::vector<std::string> assigned_values(const std::string& key, std::string_view text) {
  if (key == "workload" && text.find('@') != std::string_view::npos) return {std::string(trim(text))};
  std::vector<std::string> values = split_quoted("--set " + key, text);
  std::set<std::string> seen;
  for (const std::string& value : values) {
    if (value.empty())
      throw InputError(fmt::format("--set {}: a value is empty; write KEY=VALUE or KEY=A,B", key));
    if (!seen.insert(unquoted(value)).second) {
      throw InputError(fmt::format("--set {}: {} is listed twice; remove one", key, abbreviate(value)));
    }
  }
  return values;
}

std::vector<SettingCombination> setting_combinations(const std::vector<std::string>& assignments,
                                                     std::size_t contenders) {
  std::vector<SettingCombination> combinations(1);
  for (const std::string& assignment : assignments) {
    const auto [key, text] = split_key_value(assignment);
    if (!text || key.empty()) {
      throw InputError(
          fmt::format("--set: '{}' is not KEY=VALUE, such as scale=100", abbreviate(assignment)));
    }
    if (combinations.front().settings.contains(key)) {
      throw InputError(
          fmt::format("--set {0} is given twice; give it once, or as {0}=A,B to compare values", key));
    }
    const std::vector<std::string> values = assigned_values(key, *text);
    if (combinations.size() * values.size() * contenders > kMaxResultColumns) {
      throw InputError(
          fmt::format("--set makes more columns than the limit of {}; list fewer values", kMaxResultColumns));
    }
    std::vector<SettingCombination> crossed;
    for (const SettingCombination& earlier : combinations) {
      for (const std::string& value : values) {
        SettingCombination& next = crossed.emplace_back(earlier);
        next.settings[key] = unquoted(value);
        if (values.size() > 1) next.suffix += fmt::format(" {}={}", key, value);
      }
    }
    combinations = std::move(crossed);
  }
  return combinations;
}

}  // namespace

std::vector<Column> cross_with_settings(const std::vector<Column>& contenders,
                                        const std::vector<std::string>& assignments) {
  std::vector<Column> columns;
  std::set<std::string> names;
  for (const SettingCombination& combination : setting_combinations(assignments, contenders.size())) {
    const std::size_t baseline = contenders.size() == 1 ? 0 : columns.size();
    for (Column column : contenders) {
      // A contender may run against itself, to show the noise.
      const std::string name = column.name;
      for (int copy = 2; !names.insert(column.name + combination.suffix).second; ++copy) {
        column.name = fmt::format("{} #{}", name, copy);
      }
      column.name += combination.suffix;
      check_name_length(column.name, "a column of this sweep");
      column.baseline = columns.size() == baseline ? "" : columns[baseline].name;
      for (const auto& [key, value] : combination.settings) column.settings[key] = value;
      columns.push_back(std::move(column));
    }
  }
  return columns;
}

}  // namespace contend
