// Lines as one stream of words, with a cursor for reading what follows a phrase.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/import/pasted_number.hpp"
#include "commands/import/pasted_text.hpp"

namespace contend {

// Every run of blanks, line ends and markup is one space, and matching ignores letter case.
class PhraseStream {
 public:
  explicit PhraseStream(const std::vector<PastedLine>& lines);

  std::size_t position = 0;

  std::string_view rest() const { return std::string_view(lower_).substr(position); }
  std::string_view before(std::size_t at) const { return std::string_view(lower_).substr(0, at); }

  // The position, among the lines, of the one that holds `at`.
  std::size_t line_of(std::size_t at) const;

  // In its own letter case, and at most a few hundred characters.
  std::string_view rest_of_line() const;

  // These pass over a space first, and move on only if they succeed.
  bool take(std::string_view phrase);
  PastedNumber take_number();
  std::optional<double> take_decimal();  // "1,234" is 1.234
  std::optional<double> take_count();    // "1,234" is 1234

 private:
  std::size_t after_space() const { return position + (rest().starts_with(' ') ? 1 : 0); }

  std::string text_;
  std::string lower_;
  std::vector<std::size_t> line_starts_;
};

}  // namespace contend
