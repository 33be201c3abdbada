// Splits a comma-separated list, in which a value that contains commas is quoted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

// Returns the trimmed values with their quotes: 'a,b',c gives 'a,b' and c. A quote counts only at the start
// of a value. Throws InputError, naming `subject`, if the closing quote is not at the end of the value.
std::vector<std::string> split_quoted(std::string_view subject, std::string_view list);

// Removes a pair of single or double quotes around the whole value.
std::string unquoted(std::string_view value);

}  // namespace contend
