#include "support/encoding.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <string_view>

#include "support/errors.hpp"

namespace contend {
namespace {

// ICU recognizes the Unicode encodings reliably, but its guesses among the 8-bit ones need prose, not tables.
std::string unicode_encoding_of(std::string_view bytes, UErrorCode& status) {
  constexpr int kConfidenceOfAGuess = 25;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<int>(bytes.substr(0, 4096).size()), &status);
  const UCharsetMatch* match = ucsdet_detect(detector.getAlias(), &status);
  if (match == nullptr || ucsdet_getConfidence(match, &status) <= kConfidenceOfAGuess) return "UTF-8";
  const std::string name = ucsdet_getName(match, &status);
  return name.starts_with("UTF-") ? name : "UTF-8";
}

// ICU calls this for bytes that are not valid in the encoding. The text around them is not affected.
void read_as_windows_1252(const void* /*context*/, UConverterToUnicodeArgs* output, const char* bytes,
                          int length, UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;  // The converter is only being reset or closed.
  const icu::UnicodeString text(bytes, length, "windows-1252");
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(output, text.getBuffer(), text.length(), 0, status);
}

void unify_line_ends(std::string& text) {
  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    const bool before_line_feed = text[at + 1] == '\n' || (text[at + 1] == '\r' && text[at + 2] == '\n');
    if (text[at] != '\r' || !before_line_feed) text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes) {
  if (bytes.empty()) return bytes;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(unicode_encoding_of(bytes, status).c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), read_as_windows_1252, nullptr, nullptr, nullptr, &status);
  const icu::UnicodeString decoded(bytes.data(), static_cast<int>(bytes.size()), converter.getAlias(),
                                   status);
  if (U_FAILURE(status)) throw HostError(std::string("cannot decode the text: ") + u_errorName(status));

  int start = 0;
  while (decoded[start] == u'\uFEFF') ++start;  // byte-order marks
  bytes.clear();
  decoded.tempSubString(start).toUTF8String(bytes);
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // the end-of-file mark of DOS
  unify_line_ends(bytes);
  return bytes;
}

}  // namespace contend
