// Text as it arrives from a terminal, a mail or a web page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

struct PastedLine {
  std::string text;
  int number = 0;   // in the file, from 1
  int quoting = 0;  // how many marks of mail quoting were taken off

  // Such as: line 7: "the text"
  std::string cited() const;
};

// Undoes quoted-printable and mail quoting, drops colours, and makes exotic blanks and box drawing plain.
// Throws InputError for too long a text.
std::vector<PastedLine> pasted_lines(std::string_view text, const std::string& source);

// A title without what adorns it: "=== patched: ===" is "patched".
std::string bare_title(std::string_view line);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace contend
