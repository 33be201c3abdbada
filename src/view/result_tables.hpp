// The tables of a result. The terminal, Markdown and the report all show these same tables.
#pragma once

#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend {

// Throughput and ratios by client count, followed by whichever of the tables below have rows. `details` adds
// intervals, latency, counts per transaction, statistics and all the flags of PostgreSQL's builds.
std::vector<TextTable> result_tables(const Result& result, bool details);

// The intervals and model ranges that a table of more than two columns leaves out.
TextTable interval_table(const Result& result);
inline constexpr const char* kIntervalsHint = "--details adds each ratio's interval.";

// One line of progress, for a result that holds only one row of a sweep.
std::string row_line(const Result& row);

// The same numbers as one wide table, with every digit and one number in each cell.
TextTable result_csv_table(const Result& result, bool details);

// A table for each group of metrics, with a row for each point. Without `all`, only the counters.
std::vector<TextTable> detail_tables(const Result& result, bool all);

// Adds the same metrics to a table that has a row for each client count, as columns with names such as
// "one-lock latency_ms.p99".
void append_detail_columns(TextTable& table, const Result& result, bool all);

// For each point of `contend pg`: CPU, misses and WAL per transaction, and the most common wait events.
TextTable cost_table(const Result& result);

// Each PostgreSQL build's version, folder and the flags that affect speed. `all_flags` adds the others.
TextTable builds_table(const Result& result, bool all_flags);

// The revision, patches and macros of a build that contend made from source.
std::string describe_source(const ServerBuild& build);

}  // namespace contend
