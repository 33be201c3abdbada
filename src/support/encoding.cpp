#include "support/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "support/errors.hpp"

namespace contend {
namespace {

using namespace std::string_view_literals;

// What is not valid in `encoding` becomes U+FFFD. `unit` is the size of its smallest character.
std::string convert_to_utf8(std::string_view bytes, const char* encoding, std::size_t unit) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) {  // NOLINT(performance-no-int-to-ptr): as POSIX defines it
    throw HostError(std::string("this host cannot convert from ") + encoding + "; save the file as UTF-8");
  }
  std::string text(bytes.size() * 3 + 3, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  while (iconv(converter, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) &&
         errno == EILSEQ) {
    out = std::copy_n("\xEF\xBF\xBD", 3, out);
    out_left -= 3;
    in += unit;
    in_left -= unit;
  }
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return text;
}

// The length of the UTF-8 character that `text` starts with, or 0 if it is malformed.
std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  const bool overlong = (lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xF0 && byte(1) < 0x90);
  const bool unassignable = (lead == 0xED && byte(1) > 0x9F) || (lead == 0xF4 && byte(1) > 0x8F);
  return overlong || unassignable ? 0 : length;
}

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = static_cast<unsigned char>(text[at]) < 0x80 ? 1 : utf8_length(text.substr(at));
    if (length == 0) return false;
    at += length;
  }
  return true;
}

// Mostly Latin text in UTF-16 has a zero in every other byte, and none in the rest.
bool has_zeros_at_parity(std::string_view bytes, std::size_t parity) {
  const std::string_view sample = bytes.substr(0, 4096);
  std::size_t zeros[2] = {};
  for (std::size_t i = 0; i < sample.size(); ++i) zeros[i % 2] += sample[i] == '\0' ? 1 : 0;
  return zeros[parity] * 4 > sample.size() && zeros[1 - parity] * 8 < zeros[parity];
}

std::string any_encoding_to_utf8(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return convert_to_utf8(bytes, "UTF-32LE", 4);
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return convert_to_utf8(bytes, "UTF-32BE", 4);
  if (bytes.starts_with("\xFF\xFE") || has_zeros_at_parity(bytes, 1))
    return convert_to_utf8(bytes, "UTF-16LE", 2);
  if (bytes.starts_with("\xFE\xFF") || has_zeros_at_parity(bytes, 0))
    return convert_to_utf8(bytes, "UTF-16BE", 2);
  if (is_utf8(bytes)) return bytes;
  return convert_to_utf8(std::string_view(bytes).substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0), "CP1252",
                         1);
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    const bool before_line_feed = text[at + 1] == '\n' || (text[at + 1] == '\r' && text[at + 2] == '\n');
    if (text[at] != '\r') {
      text[kept++] = text[at];
    } else if (!before_line_feed) {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes) {
  std::string text = any_encoding_to_utf8(std::move(bytes));
  while (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.ends_with('\x1A')) text.pop_back();  // the end-of-file mark of DOS
  unify_line_ends(text);
  return text;
}

}  // namespace contend
