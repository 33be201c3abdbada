// How every command that has a result prints it.
#pragma once

#include <string>

#include "cli/command.hpp"
#include "results/result.hpp"
#include "results/text_table.hpp"

namespace contend::cli {

Option format_option(std::string* format);

// To standard output. CSV has no place for footnotes, so they go to standard error.
void print_result(const Result& result, Format format, bool details = false);

void print_warnings(const std::vector<std::string>& warnings);

}  // namespace contend::cli
