// Regular expressions over UTF-8, in ICU's syntax. They ignore letter case.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

struct URegularExpression;

namespace contend::importer {

struct Match {
  std::array<std::string_view, 5> groups;  // 0 is the whole match. A group that took no part is empty.
  std::size_t begin = 0;
  std::size_t end = 0;
  bool found = false;

  explicit operator bool() const { return found; }
  std::string_view operator[](std::size_t group) const { return groups.at(group); }
};

// A pattern is compiled when it is first used. Any thread may use it.
class Pattern {
 public:
  explicit Pattern(std::string expression) : expression_(std::move(expression)) {}

  // Finds the first match within the first 1,000 bytes. The limit keeps backtracking cheap on any input.
  Match find(std::string_view text) const;

  // Returns the text with a space in place of the first match.
  std::string blank_out(std::string_view text) const;

 private:
  std::string expression_;
  mutable std::shared_ptr<URegularExpression> compiled_;
};

}  // namespace contend::importer
