#include "commands/import/phrase_stream.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.hpp"

namespace contend {
namespace {

// What HTML, Markdown and logs in JSON put in place of plain characters.
constexpr std::array<std::pair<std::string_view, char>, 12> kMarkup{{{"&lt;", '<'},
                                                                     {"&gt;", '>'},
                                                                     {"<br>", ' '},
                                                                     {"<br/>", ' '},
                                                                     {"<br />", ' '},
                                                                     {"<b>", ' '},
                                                                     {"</b>", ' '},
                                                                     {"\\n", ' '},
                                                                     {"\\r", ' '},
                                                                     {"\\t", ' '},
                                                                     {"*", ' '},
                                                                     {"`", ' '}}};

char take_plain_character(std::string_view& rest) {
  char c = rest[0];
  std::size_t length = 1;
  if (std::string_view("&<\\*`").find(c) != std::string_view::npos) {
    const auto* markup =
        std::find_if(kMarkup.begin(), kMarkup.end(), [&](auto& m) { return rest.starts_with(m.first); });
    if (markup != kMarkup.end()) {
      c = markup->second;
      length = markup->first.size();
    }
  }
  rest.remove_prefix(length);
  return c == '\t' ? ' ' : c;
}

}  // namespace

PhraseStream::PhraseStream(const std::vector<PastedLine>& lines) {
  const auto append = [&](char c) {
    if (c != ' ' || (!text_.empty() && text_.back() != ' ')) text_ += c;
  };
  for (const PastedLine& line : lines) {
    line_starts_.push_back(text_.size());
    for (std::string_view left = line.text; !left.empty();) append(take_plain_character(left));
    append(' ');
  }
  lower_ = to_lower(text_);
}

std::size_t PhraseStream::line_of(std::size_t at) const {
  const auto next_line = std::upper_bound(line_starts_.begin(), line_starts_.end(), at);
  return static_cast<std::size_t>(next_line - line_starts_.begin()) - 1;
}

std::string_view PhraseStream::rest_of_line() const {
  const std::size_t next = line_of(position) + 1;
  const std::size_t end = next < line_starts_.size() ? line_starts_[next] : text_.size();
  return trim(std::string_view(text_).substr(position, std::min<std::size_t>(end - position, 400)));
}

bool PhraseStream::take(std::string_view phrase) {
  const std::size_t start = after_space();
  if (lower_.compare(start, phrase.size(), phrase) != 0) return false;
  position = start + phrase.size();
  return true;
}

PastedNumber PhraseStream::take_number() {
  const std::size_t start = after_space();
  std::size_t end = start;
  while (is_digit(lower_[end]) ||
         (end > start && (lower_[end] == '.' || lower_[end] == ',') && is_digit(lower_[end + 1])))
    ++end;
  const PastedNumber number = read_number(std::string_view(lower_).substr(start, end - start));
  if (number.is_number()) position = end;
  return number;
}

std::optional<double> PhraseStream::take_decimal() {
  const PastedNumber number = take_number();
  return number.is_ambiguous() ? std::min(number.with_point, number.with_comma)
                               : number.read_with(DecimalMark::point);
}

std::optional<double> PhraseStream::take_count() {
  const PastedNumber number = take_number();
  return std::max(number.with_point, number.with_comma);
}

}  // namespace contend
