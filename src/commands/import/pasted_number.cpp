#include "commands/import/pasted_number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <string>

#include "commands/import/pasted_text.hpp"
#include "result/result.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

constexpr std::string_view kDigitCharacters = "0123456789";
constexpr std::size_t kLongestNumber = 64;

// The digits of a whole part such as "1,234,567", or India's "12,34,567".
std::optional<std::string> ungrouped(std::string_view whole) {
  const std::size_t first = whole.find_first_not_of(kDigitCharacters);
  if (first == std::string_view::npos) return std::string(whole);
  if (first == 0 || first > 3 || whole[0] == '0') return std::nullopt;
  const char mark = whole[first];
  if (std::string_view(".,' _").find(mark) == std::string_view::npos) return std::nullopt;
  std::string digits(whole.substr(0, first));
  for (whole.remove_prefix(first); !whole.empty();) {
    const std::size_t end = std::min(whole.find_first_not_of(kDigitCharacters, 1), whole.size());
    const bool indian = end == 3 && mark == ',' && end < whole.size();
    if (whole[0] != mark || (end != 4 && !indian)) return std::nullopt;
    digits += whole.substr(1, end - 1);
    whole.remove_prefix(end);
  }
  return digits;
}

std::optional<double> read_with_mark(std::string_view text, char mark) {
  const std::size_t exponent = std::min(text.find_first_of("eE"), text.size());
  const std::size_t point = std::min(text.find(mark), exponent);
  std::optional<std::string> plain = ungrouped(text.substr(0, point));
  if (!plain) return std::nullopt;
  plain->append(text.substr(point));
  if (point < exponent) (*plain)[plain->size() - (text.size() - point)] = '.';
  double value = 0;
  const auto [rest, error] = std::from_chars(plain->data(), plain->data() + plain->size(), value);
  if (error != std::errc() || rest != plain->data() + plain->size()) return std::nullopt;
  return value;
}

std::size_t leading_number_length(std::string_view text) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      end = at + 1;
      continue;
    }
    const bool exponent = (text[at] == 'e' || text[at] == 'E') && end == at && at > 0;
    if (exponent && at + 1 < text.size() && (text[at + 1] == '+' || text[at + 1] == '-')) ++at;
    if (!exponent && (end != at || std::string_view(".,' _").find(text[at]) == std::string_view::npos)) break;
  }
  return end;
}

std::string_view without_emphasis(std::string_view cell) {
  while (cell.size() > 2 && cell.front() == '*' && cell.back() == '*') cell = cell.substr(1, cell.size() - 2);
  return cell;
}

std::optional<int> as_client_count(std::optional<double> value) {
  if (!value || *value < 1 || *value > kMaxResultClients || *value != std::floor(*value)) return std::nullopt;
  return static_cast<int>(*value);
}

// Runs of letters and runs of digits; all else only separates them.
std::vector<std::string> letter_and_digit_runs(std::string_view text) {
  std::vector<std::string> runs;
  char previous = ' ';
  for (const char c : to_lower(text)) {
    const bool continues = (is_digit(c) && is_digit(previous)) || (is_letter(c) && is_letter(previous));
    if (continues) runs.back() += c;
    if (!continues && (is_digit(c) || is_letter(c))) runs.emplace_back(1, c);
    previous = c;
  }
  return runs;
}

}  // namespace

std::optional<double> PastedNumber::read_with(DecimalMark mark) const {
  if (mark == DecimalMark::point) return with_point ? with_point : with_comma;
  return with_comma ? with_comma : with_point;
}

PastedNumber read_number(std::string_view text) {
  if (text.empty() || text.size() > kLongestNumber || !is_digit(text.back())) return {};
  return {read_with_mark(text, '.'), read_with_mark(text, ',')};
}

PastedNumber read_leading_number(std::string_view cell) {
  cell = without_emphasis(cell);
  return read_number(cell.substr(0, leading_number_length(cell)));
}

PastedNumber read_throughput(std::string_view cell) {
  cell = without_emphasis(cell);
  for (const std::string_view mark : {"~", "≈", "'", "+"}) {
    if (cell.starts_with(mark) && (mark != "+" || cell.find('%') == std::string_view::npos))
      cell = trim(cell.substr(mark.size()));
  }
  PastedNumber number = read_leading_number(cell);
  std::string_view rest = cell.substr(leading_number_length(cell));
  if (rest.empty()) return number;
  for (const std::string_view remark : {"(", "[", "±", "+/-", "+-", "*", "†", "<-", "←"})
    rest = rest.substr(0, rest.find(remark));
  std::string unit = to_lower(trim(rest));
  for (const std::string_view rate : {"tps", "qps", "tx/s", "txn/s", "/s", "."}) {
    if (unit.ends_with(rate))
      unit = std::string(trim(std::string_view(unit).substr(0, unit.size() - rate.size())));
  }
  if (unit.empty()) return number;
  if (unit != "k" && !(unit == "m" && trim(rest).starts_with('M'))) return {};
  if (unit == "m" && number.is_ambiguous())
    number.with_point = number.with_comma = std::min(*number.with_point, *number.with_comma);
  for (std::optional<double>* reading : {&number.with_point, &number.with_comma}) {
    if (*reading) *reading = std::round(**reading * (unit == "k" ? 1e6 : 1e9)) / 1e3;
  }
  return number;
}

std::optional<int> read_client_count(std::string_view cell) {
  cell = without_emphasis(cell);
  const PastedNumber number = read_number(cell.starts_with('\'') ? cell.substr(1) : cell);
  if (number.is_ambiguous()) return as_client_count(std::max(*number.with_point, *number.with_comma));
  if (number.is_number()) return as_client_count(number.read_with(DecimalMark::point));
  const std::size_t length = leading_number_length(cell);
  const std::string_view rest = trim(cell.substr(length));
  if (length > 0 && (rest == "*" || rest == ":" || (rest.starts_with('(') && rest.ends_with(')'))))
    return read_client_count(cell.substr(0, length));
  return cell.size() <= 24 && letter_and_digit_runs(cell).size() == 2 ? find_labelled_clients(cell)
                                                                      : std::nullopt;
}

std::optional<int> find_labelled_clients(std::string_view text) {
  static const std::set<std::string> labels{"c",    "client", "clients",     "nclients",
                                            "conn", "conns",  "connections", "concurrency"};
  if (text.size() > 400) return std::nullopt;
  const std::vector<std::string> runs = letter_and_digit_runs(text);
  const std::string lower = to_lower(text);
  const auto count_at = [&](std::size_t at) {
    return at < runs.size() ? as_client_count(read_number(runs[at]).with_point) : std::nullopt;
  };
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (!labels.contains(runs[at])) continue;
    const bool leads =
        runs[at] != "c" && count_at(at - 1) && lower.find(runs[at - 1] + " " + runs[at]) != std::string::npos;
    const bool assigned =
        lower.find(runs[at] + "=") != std::string::npos || lower.find(runs[at] + " =") != std::string::npos;
    if (leads && !(assigned && count_at(at + 1))) return count_at(at - 1);
    if (const auto count = count_at(at + 1)) return count;
  }
  return std::nullopt;
}

bool means_no_figure(std::string_view cell) {
  static const std::set<std::string> words{
      "–",   "—",      "n/a",  "na",    "n.a.",  "#n/a",    "nan",     "null",    "(null)", "none", "x",
      "tbd", "failed", "fail", "error", "crash", "crashed", "aborted", "timeout", "oom",    "\\n",  "…"};
  return cell.find_first_not_of("-?. ") == std::string_view::npos ||
         (cell.size() < 10 && words.contains(to_lower(cell)));
}

}  // namespace contend
