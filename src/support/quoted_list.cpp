#include "support/quoted_list.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

bool opens_with_quote(std::string_view text) { return text.starts_with('\'') || text.starts_with('"'); }

}  // namespace

std::vector<std::string> split_quoted(std::string_view subject, std::string_view list) {
  std::vector<std::string> values;
  for (;;) {
    list = trim(list);
    const bool quoted = opens_with_quote(list);
    const std::size_t comma = list.find(',', quoted ? list.find(list.front(), 1) : 0);
    const std::string& value = values.emplace_back(trim(list.substr(0, comma)));
    if (quoted && unquoted(value) == value) {
      throw InputError(fmt::format("{}: the quotes of {} do not enclose it; write 'A,B' or \"A,B\"", subject,
                                   abbreviate(value)));
    }
    if (comma == std::string_view::npos) return values;
    list.remove_prefix(comma + 1);
  }
}

std::string unquoted(std::string_view value) {
  const bool enclosed = opens_with_quote(value) && value.find(value.front(), 1) == value.size() - 1;
  return std::string(enclosed ? value.substr(1, value.size() - 2) : value);
}

}  // namespace contend
