// What a result holds besides throughput, as tables. Counters are always shown, and the rest with `all`.
#pragma once

#include <vector>

#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend {

// A table for each group of figures, with a row for each point.
std::vector<TextTable> detail_tables(const Result& result, bool all);

// The same figures as further columns, named like "one-lock latency_ms.p99", of a table with a row for each
// client count.
void append_detail_columns(TextTable& table, const Result& result, bool all);

}  // namespace contend
