// Cleans up text that was pasted from a terminal, a mail or a web page.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace contend {

struct PastedLine {
  std::string text;
  int number = 0;       // in the file, from 1
  int quote_depth = 0;  // how many marks of mail quoting were removed

  // Returns, for a message: line 7: "the text"
  std::string cited() const;
};

// Undoes quoted-printable and mail quoting, drops colours, and replaces unusual spaces and box drawing with
// ASCII. Throws InputError if the text is too long.
std::vector<PastedLine> pasted_lines(std::string_view text, const std::string& source);

namespace importer {

using Replacement = std::pair<std::string_view, std::string_view>;
std::string replace_all(std::string_view text, std::span<const Replacement> replacements);

// Removes the punctuation around a title: "=== patched: ===" becomes "patched".
std::string bare_title(std::string_view line);

inline std::string join_words(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? a + b : a + " " + b;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace importer
}  // namespace contend
