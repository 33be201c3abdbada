#pragma once

#include <optional>

#include "result/result.hpp"
#include "view/text_table.hpp"

namespace contend {

// What `sweep --sensitivity` found, if the result has it.
std::optional<TextTable> sensitivity_table(const Result& result);

// The same for CSV, whose `table` has a row for each of the result's client counts.
void append_sensitivity_columns(TextTable& table, const Result& result);

}  // namespace contend
