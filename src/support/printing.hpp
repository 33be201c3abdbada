// Results go to standard output, and warnings to standard error.
#pragma once

#include <string>
#include <vector>

namespace contend {

void print_text(const std::string& text);
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace contend
