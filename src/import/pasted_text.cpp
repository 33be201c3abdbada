#include "import/pasted_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "import/pattern.hpp"
#include "support/encoding.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr std::size_t kMaxPastedBytes = std::size_t{64} << 20;
constexpr std::size_t kMaxPastedLines = 2000000;

// "slots=32" and "scale=20" look like escapes. So the text must declare the encoding, or have an escape that
// nobody would type and no '=' that an encoder would not write.
bool is_quoted_printable(std::string_view text) {
  static const importer::Pattern kEscape(R"(^=(?-i:\n|3D|20\n|0[9AD]|[89A-F][0-9A-F]))");
  if (text.find("Encoding: quoted-printable") != text.npos || text.find(" =3D ") != text.npos) return true;
  bool untypable = false;
  for (std::size_t at = 0; (at = text.find('=', at + 1)) != text.npos;) {
    const importer::Match escape = kEscape.find(text.substr(at, 4));
    if (!escape) return false;
    const bool ends_full_line = at >= 70 && text.substr(at - 70, 70).find('\n') == text.npos;
    untypable |=
        escape[0] == "=\n" ? ends_full_line : escape[0] == "=3D" || !importer::is_letter(text[at - 1]);
  }
  return untypable;
}

std::string decode_quoted_printable(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view code = text[at] == '=' ? text.substr(at + 1, 2) : "";
    unsigned value = 0;
    const bool escape =
        code.size() == 2 && std::from_chars(code.begin(), code.end(), value, 16).ptr == code.end();
    if (!code.starts_with('\n')) bytes += escape ? static_cast<char>(value) : text[at];
    at += escape ? 2 : code.starts_with('\n') ? 1 : 0;
  }
  return decode_text(bytes);
}

PastedLine clean_line(std::string_view raw, int number) {
  static constexpr importer::Replacement kPlain[] = {
      {"\u00A0", " "}, {"\u2007", " "}, {"\u2009", " "}, {"\u202F", " "}, {"&nbsp;", " "},
      {"\u200B", ""},  {"\uFEFF", ""},  {"\u2212", "-"}, {"\u2019", "'"}, {"│", "|"},
      {"┃", "|"},      {"║", "|"},      {"┆", "|"}};
  const std::string plain = importer::replace_all(raw, kPlain);
  PastedLine line{"", number};
  bool at_start = true;
  for (std::string_view rest = plain; !rest.empty();) {
    std::size_t length = 1;
    if (rest.starts_with("\033[")) {  // a colour
      length = std::min(rest.find_first_not_of("0123456789;?", 2), rest.size() - 1) + 1;
    } else if (at_start && (rest[0] == '>' || rest.starts_with("&gt;"))) {
      length = rest[0] == '>' ? 1 : 4;
      line = {"", number, line.quote_depth + 1};
    } else {
      const bool box = rest.size() >= 3 && (rest.starts_with("\xE2\x94") || rest.starts_with("\xE2\x95"));
      length = box ? 3 : 1;
      line.text += box ? '-' : rest[0];
      at_start = at_start && rest[0] == ' ';
    }
    rest.remove_prefix(length);
  }
  return line;
}

}  // namespace

std::string PastedLine::cited() const {
  return fmt::format("line {}: \"{}\"", number, abbreviate(trim(text)));
}

std::vector<PastedLine> pasted_lines(std::string_view text, const std::string& source) {
  if (text.size() > kMaxPastedBytes || std::size_t(std::ranges::count(text, '\n')) > kMaxPastedLines) {
    throw InputError(fmt::format("{} exceeds the limits for text to import, {} and {} lines; split it",
                                 source, format_bytes(kMaxPastedBytes), kMaxPastedLines));
  }
  std::string decoded;
  if (is_quoted_printable(text)) text = decoded = decode_quoted_printable(text);
  std::vector<PastedLine> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(clean_line(text.substr(0, end), static_cast<int>(lines.size()) + 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string importer::replace_all(std::string_view text, std::span<const Replacement> replacements) {
  std::string result(text);
  for (const auto& [from, to] : replacements) {
    std::string replaced;
    std::size_t done = 0;
    for (std::size_t at = 0; (at = result.find(from, done)) != result.npos; done = at + from.size())
      replaced.append(result, done, at - done).append(to);
    if (done > 0) result = replaced.append(result, done);
  }
  return result;
}

std::string importer::bare_title(std::string_view line) {
  constexpr std::string_view kPunctuation = " \t=-#*:_`~|+,;\"";
  line.remove_prefix(std::min(line.find_first_not_of(kPunctuation), line.size()));
  return abbreviate(line.substr(0, line.find_last_not_of(kPunctuation) + 1));
}

}  // namespace contend
