#include "support/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>
#include <span>

#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t size;
};

constexpr std::array<Unit, 6> kTimeUnits{{{"ns", 1},
                                          {"us", 1000},
                                          {"ms", 1000000},
                                          {"s", 1000000000},
                                          {"min", 60000000000},
                                          {"h", 3600000000000}}};
constexpr std::array<Unit, 5> kByteUnits{
    {{"B", 1}, {"kB", 1ULL << 10}, {"MB", 1ULL << 20}, {"GB", 1ULL << 30}, {"TB", 1ULL << 40}}};

template <class Bound>
[[noreturn]] void reject_range(std::string_view what, std::string_view text, Bound min, Bound max) {
  throw InputError(
      fmt::format("{}: {} is out of range; give a value from {} to {}", what, abbreviate(text), min, max));
}

std::string format_quantity(std::uint64_t amount, std::span<const Unit> units) {
  if (amount == 0) return "0";
  const Unit& unit =
      *std::find_if(units.rbegin(), units.rend(), [&](const Unit& u) { return amount % u.size == 0; });
  return fmt::format("{}{}", amount / unit.size, unit.name);
}

std::uint64_t parse_quantity(std::string_view what, std::string_view text, std::span<const Unit> units,
                             std::uint64_t min, std::uint64_t max) {
  text = trim(text);
  double amount = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), amount);
  if (error == std::errc::invalid_argument || std::isnan(amount)) {
    throw InputError(fmt::format("{}: '{}' is not a number with a unit; write for example 200{}", what,
                                 abbreviate(text), units[2].name));
  }
  const std::string_view typed = trim({rest, text.end()});
  if (typed.empty() && amount > 0) {
    throw InputError(fmt::format("{}: {} needs a unit, one of {}", what, abbreviate(text),
                                 fmt::join(names_of(units), ", ")));
  }
  if (!typed.empty()) {
    const std::string wanted = typed == "µs" || typed == "μs" ? "us" : to_lower(typed);
    const auto unit =
        std::find_if(units.begin(), units.end(), [&](const Unit& u) { return to_lower(u.name) == wanted; });
    if (unit == units.end()) reject_name(fmt::format("unit for {}", what), typed, names_of(units));
    amount *= static_cast<double>(unit->size);
  }
  if (error != std::errc() || amount < static_cast<double>(min) || amount > static_cast<double>(max)) {
    reject_range(what, text, format_quantity(min, units), format_quantity(max, units));
  }
  return static_cast<std::uint64_t>(std::llround(amount));
}

void add_range(std::set<int>& counts, std::string_view what, std::string_view range, int min, int max) {
  const std::size_t dots = range.find("..");
  const std::int64_t first = parse_integer(what, range.substr(0, dots), min, max);
  const std::string_view rest = dots == std::string_view::npos ? range : range.substr(dots + 2);
  const std::size_t sign = dots == std::string_view::npos ? dots : rest.find_first_of("*+");
  const std::int64_t last = parse_integer(what, rest.substr(0, sign), min, max);
  if (last < first) {
    throw InputError(fmt::format("{}: the range {} runs backwards; put the smaller end first", what, range));
  }
  const bool geometric = sign != std::string_view::npos && rest[sign] == '*';
  const std::int64_t step =
      sign == std::string_view::npos
          ? 1
          : parse_integer(fmt::format("{} (the step)", what), rest.substr(sign + 1), geometric ? 2 : 1, max);
  for (std::int64_t count = first; count <= last;
       count = geometric ? std::max<std::int64_t>(1, count * step) : count + step) {
    counts.insert(static_cast<int>(count));
  }
}

}  // namespace

std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t min, std::int64_t max) {
  text = trim(text);
  std::int64_t value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || rest != text.end()) {
    throw InputError(fmt::format("{}: '{}' is not a whole number; give one from {} to {}", what,
                                 abbreviate(text), min, max));
  }
  if (error != std::errc() || value < min || value > max) reject_range(what, text, min, max);
  return value;
}

double parse_number(std::string_view what, std::string_view text, double min, double max) {
  text = trim(text);
  double value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || rest != text.end() || std::isnan(value)) {
    throw InputError(
        fmt::format("{}: '{}' is not a number; give one from {} to {}", what, abbreviate(text), min, max));
  }
  if (error != std::errc() || value < min || value > max) reject_range(what, text, min, max);
  return value;
}

bool parse_switch(std::string_view what, std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "no" || word == "0") return false;
  return choose_name(fmt::format("value for {}", what), word, {"on", "off"}) == 0;
}

Duration parse_duration(std::string_view what, std::string_view text, Duration min, Duration max) {
  return Duration(parse_quantity(what, text, kTimeUnits, static_cast<std::uint64_t>(min.count()),
                                 static_cast<std::uint64_t>(max.count())));
}

std::uint64_t parse_bytes(std::string_view what, std::string_view text, std::uint64_t min,
                          std::uint64_t max) {
  return parse_quantity(what, text, kByteUnits, min, max);
}

std::vector<int> parse_counts(std::string_view what, std::string_view text, int min, int max) {
  std::set<int> counts;
  for (const std::string& range : split(text, ',')) add_range(counts, what, range, min, max);
  return {counts.begin(), counts.end()};
}

std::string format_duration(Duration duration) {
  return format_quantity(static_cast<std::uint64_t>(duration.count()), kTimeUnits);
}

std::string format_bytes(std::uint64_t bytes) { return format_quantity(bytes, kByteUnits); }

}  // namespace contend
