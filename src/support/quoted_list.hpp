// A list of values between commas, in which a value that has commas of its own stands in quotes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

// The trimmed values as typed: 'a,b',c has 'a,b' and c. A quote counts only at the start of a value. Throws
// InputError, naming `subject`, unless its partner ends the value.
std::vector<std::string> split_quoted(std::string_view subject, std::string_view list);

// Without the pair of single or double quotes that holds all of it, if there is one.
std::string unquoted(std::string_view value);

}  // namespace contend
