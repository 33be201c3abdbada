#include "import/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "import/pasted_text.hpp"
#include "result/result.hpp"

namespace contend::importer {
namespace {

const std::string kDigits = R"(([.,]?\d(?:[.,' _]?\d)*+(?:e[+-]?\d+)?))";

Pattern number_pattern(char decimal, char thousands) {
  return Pattern(
      fmt::format(R"(^(?:\d*|[1-9]\d{{0,2}}(?:([{1} '_])\d{{3}}(?:\1\d{{3}})*|(?:,\d\d)+[{1}]\d{{3}})))"
                  R"((?:[{0}]\d+)?(?:e[+-]?\d+)?$)",
                  decimal, thousands));
}

std::optional<double> read_with_mark(std::string_view text, char mark, const Pattern& form) {
  if (!std::ranges::all_of(text, is_digit) && !form.find(text)) return std::nullopt;
  std::string plain;
  for (const char c : text) {
    if (c == mark || std::string_view(".,' _").find(c) == text.npos) plain += c == mark ? '.' : c;
  }
  double value = 0;
  const bool read = std::from_chars(plain.data(), plain.data() + plain.size(), value).ec == std::errc();
  return read ? std::optional(value) : std::nullopt;
}

std::optional<int> as_client_count(const Number& number) {
  const double value = number.as_count().value_or(0);
  if (value < 1 || value > kMaxResultClients || value != std::floor(value)) return std::nullopt;
  return static_cast<int>(value);
}

// The count is in group 1 if it comes before the word, and in group 2 if it comes after.
Pattern label_pattern(std::string_view words) {
  return Pattern(
      fmt::format(R"((?<![a-z\d.])(\d+(?:,\d{{3}})*)(?: (?:{0})(?! ?= ?\d)|{0}|[_-](?:{0})(?![_-]?\d)))"
                  R"((?![a-z])|(?<![a-z])(?:c|{0})[^a-z\d]{{0,8}}(\d+))",
                  words));
}

}  // namespace

Number read_number(std::string_view text) {
  static const Pattern kWithPoint = number_pattern('.', ','), kWithComma = number_pattern(',', '.');
  if (text.empty() || text.size() > 64) return {};
  return {read_with_mark(text, '.', kWithPoint), read_with_mark(text, ',', kWithComma)};
}

Number read_leading_number(std::string_view cell) {
  static const Pattern kStart(R"(^\**(?:[~≈'] ?)?)" + kDigits);
  return read_number(std::ranges::all_of(cell, is_digit) ? cell : kStart.find(cell)[1]);
}

Number read_throughput(std::string_view cell) {
  static const Pattern kCell(R"(^\**(?:[~≈'+?] *)?)" + kDigits +
                             R"( *+(k|(?-i:M))? *+(?:tps|qps|txn?/s|/s)?\.? *(?:$|[(\[±*†←]|\+/?-|<-))");
  if (const Number plain = read_number(cell)) return plain;
  const Match match = kCell.find(cell);
  Number number = read_number(match[1]);
  if (match[2] == "M") number = {number.as_decimal(), number.as_decimal()};
  for (std::optional<double>* value : {&number.with_point, &number.with_comma}) {
    if (*value && !match[2].empty()) *value = std::round(**value * (match[2] == "M" ? 1e9 : 1e6)) / 1e3;
  }
  return number;
}

std::vector<std::string> split_runs(std::string_view cell) {
  static const Pattern kNext(R"(^([1-9]\d*(?:[.,]\d+)*k?)(?: *[/;] *|,? +(?:tps$)?|$))");
  std::vector<std::string> runs;
  if (cell.find_first_of(" /;") == cell.npos) return runs;
  for (Match next; (next = kNext.find(cell)); cell.remove_prefix(next.end)) runs.emplace_back(next[1]);
  const auto is_like_first = [&](const std::string& run) {
    const double ratio =
        read_throughput(run).value().value_or(0) / read_throughput(runs[0]).value().value_or(1);
    return ratio > 0.5 && ratio < 2;
  };
  if (!cell.empty() || runs.size() < 2 || !std::ranges::all_of(runs, is_like_first)) runs.clear();
  return runs;
}

std::optional<int> read_client_count(std::string_view cell) {
  static const Pattern kRemarked(R"(^\**'?)" + kDigits + R"( *(?:\**|:|\(.*\))$)");
  if (cell.size() > 64 || std::ranges::none_of(cell, is_digit)) return std::nullopt;
  if (const Number plain = read_number(cell)) return as_client_count(plain);
  if (const Match match = kRemarked.find(cell)) return as_client_count(read_number(match[1]));
  static const Pattern kOnlyUnit(R"(^\W*(?:tps\W*(?:at\W*)?)?$)");
  const Match label = find_client_label(cell, /*or_threads=*/true);
  const bool alone = kOnlyUnit.find(cell.substr(0, label.begin)) && kOnlyUnit.find(cell.substr(label.end));
  return alone ? count_in(label) : std::nullopt;
}

Match find_client_label(std::string_view text, bool or_threads) {
  static const Pattern kClients =
      label_pattern("(?:n?clients?|conn(?:ection)?s?|concurrency|sessions?|users?)");
  static const Pattern kThreads = label_pattern("(?:threads?|jobs?|workers?|vus?)");
  if (std::ranges::none_of(text, is_digit)) return {};
  const Match clients = kClients.find(text);
  return clients || !or_threads ? clients : kThreads.find(text);
}

std::optional<int> count_in(const Match& client_label) {
  return as_client_count(read_number(client_label[client_label[1].empty() ? 2 : 1]));
}

bool is_missing_value(std::string_view cell) {
  static const Pattern kWord(R"(^(?:[–—…x]|#?n/a|n\.?a\.?|nan|\(?null\)?|none|tbd|fail(?:ed)?|error)"
                             R"(|crash(?:ed)?|aborted|timeout|oom|\\n)$)");
  return cell.find_first_not_of("-?. ") == cell.npos || (!is_digit(cell[0]) && kWord.find(cell));
}

}  // namespace contend::importer
