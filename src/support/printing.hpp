// Results go to standard output, and warnings to standard error.
#pragma once

#include <string>
#include <vector>

namespace contend {

void print_text(const std::string& text);
void print_warnings(const std::vector<std::string>& warnings);

// Between these two, only print_text reaches standard output, and other writes go to standard error.
void divert_standard_output();
void restore_standard_output();

}  // namespace contend
