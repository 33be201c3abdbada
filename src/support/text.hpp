// Small operations on text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// The trimmed pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

// At most about 100 characters of a user's text, without control characters, for a message.
std::string abbreviate(std::string_view text);

// "1 client", "2 clients".
template <class Count>
std::string counted(Count count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

// The words as one command line that a POSIX shell splits into the same words.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace contend
