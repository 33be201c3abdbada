// How `contend check` prints a pass, a finding, and the fences that it has dropped.
#pragma once

#include "checker/check.hpp"
#include "view/text_table.hpp"

namespace contend::cli {

// The speed goes to standard error, so that the same search prints the same bytes.
void print_check_report(const CheckReport& report, const CheckRequest& request, Format format);

void print_weakened_lines(const std::vector<WeakenedLine>& lines, Format format);

}  // namespace contend::cli
