#include "commands/import/pasted_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "support/encoding.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxPastedBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxPastedLines = 2000000;

using Equivalent = std::pair<std::string_view, std::string_view>;
constexpr std::array<Equivalent, 13> kPlainEquivalents{{
    {"\u00A0", " "},
    {"\u2007", " "},
    {"\u2009", " "},
    {"\u202F", " "},
    {"&nbsp;", " "},
    {"\u200B", ""},
    {"\uFEFF", ""},
    {"\u2212", "-"},
    {"\u2019", "'"},
    {"│", "|"},
    {"┃", "|"},
    {"║", "|"},
    {"┆", "|"},
}};

bool is_quoted_printable(std::string_view text) {
  return text.find(" =3D ") != std::string_view::npos || text.find("=20\n") != std::string_view::npos ||
         text.find("Encoding: quoted-printable") != std::string_view::npos;
}

std::string decode_quoted_printable(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view code = text[at] == '=' ? text.substr(at + 1, 2) : "";
    unsigned value = 0;
    if (code.starts_with('\n')) {
      ++at;
    } else if (code.size() == 2 && std::from_chars(code.begin(), code.end(), value, 16).ptr == code.end()) {
      bytes += static_cast<char>(value);
      at += 2;
    } else {
      bytes += text[at];
    }
  }
  return decode_text(bytes);
}

// Replaces the special sequence that `rest` starts with, if any, and returns its length.
std::size_t append_plain_equivalent(std::string& plain, std::string_view rest) {
  if (rest.starts_with("\033["))
    return std::min(rest.find_first_not_of("0123456789;?", 2), rest.size() - 1) + 1;
  for (const auto& [special, equivalent] : kPlainEquivalents) {
    if (!rest.starts_with(special)) continue;
    plain += equivalent;
    return special.size();
  }
  const bool box_drawing = rest.size() >= 3 && (rest.starts_with("\xE2\x94") || rest.starts_with("\xE2\x95"));
  if (box_drawing) plain += '-';
  return box_drawing ? 3 : 0;
}

std::string plain_characters(std::string_view line) {
  std::string plain;
  plain.reserve(line.size());
  while (!line.empty()) {
    const bool suspect = (line[0] & 0x80) != 0 || line[0] == '\033' || line[0] == '&';
    const std::size_t replaced = suspect ? append_plain_equivalent(plain, line) : 0;
    if (replaced == 0) plain += line[0];
    line.remove_prefix(std::max<std::size_t>(replaced, 1));
  }
  return plain;
}

void take_off_quoting(PastedLine& line) {
  std::size_t end = 0;
  for (;; ++line.quoting) {
    const std::size_t mark = line.text.find_first_not_of(' ', end);
    if (mark == std::string::npos) break;
    if (line.text[mark] != '>' && line.text.compare(mark, 4, "&gt;") != 0) break;
    end = mark + (line.text[mark] == '>' ? 1 : 4);
  }
  line.text.erase(0, end);
}

}  // namespace

std::string PastedLine::cited() const {
  return fmt::format("line {}: \"{}\"", number, abbreviate(trim(text)));
}

std::vector<PastedLine> pasted_lines(std::string_view text, const std::string& source) {
  if (text.size() > kMaxPastedBytes ||
      static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n')) > kMaxPastedLines) {
    throw InputError(fmt::format("{} is past the limits for text to import, {} and {} lines; split it",
                                 source, format_bytes(kMaxPastedBytes), kMaxPastedLines));
  }
  std::string decoded;
  if (is_quoted_printable(text)) text = decoded = decode_quoted_printable(text);
  std::vector<PastedLine> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.push_back({plain_characters(text.substr(0, end)), static_cast<int>(lines.size()) + 1});
    take_off_quoting(lines.back());
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string bare_title(std::string_view line) {
  constexpr std::string_view kAdornment = " \t=-#*:_`~|+,;\"";
  const std::size_t first = line.find_first_not_of(kAdornment);
  if (first == std::string_view::npos) return "";
  return abbreviate(line.substr(first, line.find_last_not_of(kAdornment) - first + 1));
}

}  // namespace contend
