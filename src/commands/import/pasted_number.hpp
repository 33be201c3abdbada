// Numbers as people write them in tables.
#pragma once

#include <optional>
#include <string_view>

namespace contend {

enum class DecimalMark { point, comma };

// "1.436" has two readings, "1436" has one under either mark, and "1,436.5" has only the first.
struct PastedNumber {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  bool is_number() const { return with_point || with_comma; }
  bool is_ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
  std::optional<double> read_with(DecimalMark mark) const;  // or else with the other
};

// Digits, a decimal mark, an exponent, and marks between thousands: the other mark, a blank, ' or _.
PastedNumber read_number(std::string_view text);

// Also "12.5k", "1234 tps", "~1200", "1234 ± 20" and "1234 (+5%)". Any other unit makes it no number.
PastedNumber read_throughput(std::string_view cell);

// The number that a cell starts with, whatever follows: "2.91ms".
PastedNumber read_leading_number(std::string_view cell);

// "8", "8.0", "1,000", or with a label.
std::optional<int> read_client_count(std::string_view cell);

// The count in a text such as "8 clients", "clients: 8", "c=8" or "-c 8".
std::optional<int> find_labelled_clients(std::string_view text);

// Empty, a dash, "n/a", "failed" and the like.
bool means_no_figure(std::string_view cell);

}  // namespace contend
