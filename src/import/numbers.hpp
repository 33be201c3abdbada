// Reads numbers as people write them in tables.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/pattern.hpp"

namespace contend::importer {

enum class DecimalMark { point, comma };

// A number's value under each decimal mark. "1.436" has two values, and "1,436.5" has only the first.
struct Number {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  explicit operator bool() const { return with_point || with_comma; }
  bool is_ambiguous() const { return with_point && with_comma && with_point != with_comma; }
  std::optional<double> value(DecimalMark preferred = DecimalMark::point) const {
    return (preferred == DecimalMark::point && with_point) || !with_comma ? with_point : with_comma;
  }
  // These resolve an ambiguous number: as_decimal() reads "1,234" as 1.234, and as_count() reads it as 1234.
  std::optional<double> as_decimal() const {
    return is_ambiguous() ? std::min(with_point, with_comma) : value();
  }
  std::optional<double> as_count() const { return std::max(with_point, with_comma); }
};

// Accepts a decimal mark, an exponent, and thousands separated by the other mark, a space, ' or _.
Number read_number(std::string_view text);

// Reads the number that a cell starts with, whatever follows it, as in "2.91ms".
Number read_leading_number(std::string_view cell);

// Also accepts "12.5k", "1234 tps", "~1200", "?1200", "1234 ± 20" and "1234 (+5%)", but no other unit.
Number read_throughput(std::string_view cell);

// Splits "521 / 529 / 540" or "521 529 540" into its numbers. Returns none unless they are of similar size.
std::vector<std::string> split_runs(std::string_view cell);

// Accepts "8", "8.0", "1,000", "8 clients" and "threads=8".
std::optional<int> read_client_count(std::string_view cell);

// Finds "8 clients", "clients: 8", "c8" or "-c 8" anywhere in a text, and optionally "8 threads".
Match find_client_label(std::string_view text, bool or_threads = false);
std::optional<int> count_in(const Match& client_label);

// True for an empty cell, a dash, "n/a", "failed" and the like.
bool is_missing_value(std::string_view cell);

}  // namespace contend::importer
