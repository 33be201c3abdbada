#include "import/pattern.hpp"

#include <unicode/uregex.h>

#include <mutex>
#include <stdexcept>

namespace contend::importer {

Match Pattern::find(std::string_view text) const {
  // ICU keeps the state of a search in the compiled pattern.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  UErrorCode status = U_ZERO_ERROR;
  UText input = UTEXT_INITIALIZER;
  if (!compiled_) {
    utext_openUTF8(&input, expression_.c_str(), -1, &status);
    compiled_.reset(uregex_openUText(&input, UREGEX_CASE_INSENSITIVE, nullptr, &status), uregex_close);
    if (U_FAILURE(status)) throw std::logic_error("malformed pattern: " + expression_);
  }
  text = text.substr(0, 1000);
  utext_openUTF8(&input, text.data(), std::ssize(text), &status);
  uregex_setUText(compiled_.get(), &input, &status);
  Match match{.found = uregex_findNext(compiled_.get(), &status) != 0};
  for (int group = match ? uregex_groupCount(compiled_.get(), &status) : -1; group >= 0; --group) {
    match.begin = static_cast<std::size_t>(uregex_start(compiled_.get(), group, &status));
    match.end = static_cast<std::size_t>(uregex_end(compiled_.get(), group, &status));
    if (match.begin <= text.size())
      match.groups.at(group) = text.substr(match.begin, match.end - match.begin);
  }
  utext_close(&input);
  return match;
}

std::string Pattern::blank_out(std::string_view text) const {
  const Match match = find(text);
  return match ? std::string(text).replace(match.begin, match.end - match.begin, " ") : std::string(text);
}

}  // namespace contend::importer
