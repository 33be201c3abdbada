// Small operations on text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// Returns the trimmed pieces between separators, including empty ones.
std::vector<std::string> split(std::string_view text, char separator);

// Shortens a user's text to about 100 characters and removes control characters, for use in a message.
std::string abbreviate(std::string_view text);

// Returns "1 client" or "2 clients".
template <class Count>
std::string counted(Count count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

// Joins the words into one command line that a POSIX shell splits into the same words.
std::string shell_line(const std::vector<std::string>& words);

// The same for a command that may be posted. Its URLs lose their user names and passwords.
std::string public_shell_line(std::vector<std::string> words);

}  // namespace contend
