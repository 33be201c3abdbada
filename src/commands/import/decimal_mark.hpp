// Is 1.436 about one, or about a thousand? What the rest of the table says of it.
#pragma once

#include <string>
#include <vector>

#include "commands/import/pasted_number.hpp"
#include "commands/import/table_finder.hpp"

namespace contend {

struct SortedTable {
  const PastedTable& table;
  const std::vector<std::size_t>& figures;  // the positions of its columns of throughput
  const std::vector<std::size_t>& others;
};

// For a cell with two readings. Throws InputError, which quotes the line, if nothing decides between them.
DecimalMark decide_decimal_mark(const SortedTable& sorted, const PastedRow& row, std::size_t column,
                                const std::string& source, std::vector<std::string>& warnings);

}  // namespace contend
