#include "commands/import/decimal_mark.hpp"

#include <fmt/core.h>

#include <cmath>

#include "commands/import/table_headings.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

// The mark that the cells of some columns prove, unless they prove none or both.
std::optional<DecimalMark> mark_proven_by(const PastedTable& table, const std::vector<std::size_t>& columns) {
  bool point = false;
  bool comma = false;
  for (const PastedRow& row : table.rows) {
    for (const std::size_t column : columns) {
      const PastedNumber number = read_leading_number(row.cells[column]);
      point = point || (number.with_point && !number.with_comma);
      comma = comma || (number.with_comma && !number.with_point);
    }
  }
  if (point == comma) return std::nullopt;
  return point ? DecimalMark::point : DecimalMark::comma;
}

// Little's law: throughput is clients over latency, give or take far less than a factor of 1000.
std::optional<DecimalMark> mark_that_fits_latency(const SortedTable& sorted, const PastedRow& row,
                                                  const PastedNumber& number) {
  for (const std::size_t column : sorted.others) {
    const std::string& heading = sorted.table.headings[column];
    const PastedNumber latency = read_leading_number(row.cells[column]);
    const bool in_ms = to_lower(heading + row.cells[column]).find("ms") != std::string::npos;
    if (kind_of_heading(heading) != HeadingKind::latency || !in_ms || !latency.is_number()) continue;
    const double latency_ms = latency.is_ambiguous() ? std::min(*latency.with_point, *latency.with_comma)
                                                     : *latency.read_with(DecimalMark::point);
    for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
      if (std::abs(std::log10(*number.read_with(mark) * latency_ms / (row.clients * 1000.0))) < 0.5)
        return mark;
    }
  }
  return std::nullopt;
}

}  // namespace

DecimalMark decide_decimal_mark(const SortedTable& sorted, const PastedRow& row, std::size_t column,
                                const std::string& source, std::vector<std::string>& warnings) {
  const PastedTable& table = sorted.table;
  if (const auto mark = mark_proven_by(table, {column})) return *mark;
  if (const auto mark = mark_proven_by(table, sorted.figures)) return *mark;
  const PastedNumber number = read_throughput(row.cells[column]);
  const std::string doubt =
      fmt::format("{}, {}: {} is ambiguous", source, row.line->cited(), abbreviate(row.cells[column]));
  if (const auto mark = mark_that_fits_latency(sorted, row, number)) {
    if (mark == DecimalMark::comma) {
      warnings.push_back(fmt::format("{}, and is read as {} since that fits the latency; --decimal overrides",
                                     doubt, *number.with_comma));
    }
    return *mark;
  }
  const std::optional<DecimalMark> elsewhere = mark_proven_by(table, sorted.others);
  if (elsewhere == DecimalMark::comma) return DecimalMark::comma;
  // A comma before three digits marks thousands, except where semicolons hint at a decimal comma. A dot
  // before three digits is trusted only in what a program wrote.
  const bool dotted = *number.with_point < *number.with_comma;
  if (dotted ? table.separator == ',' : table.separator != ';' || elsewhere) return DecimalMark::point;
  throw InputError(
      fmt::format("{}: the {} may mark thousands or decimals. Give --decimal point to read {}, or --decimal "
                  "comma to read {}",
                  doubt, dotted ? "dot" : "comma", *number.with_point, *number.with_comma));
}

}  // namespace contend
