// The only file that instantiates the JSON library's parser and serializer.
#include "support/json_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

// Throws InputError if the text exceeds a limit or repeats a key. This pass keeps no values, because a parser
// with a callback rescans an array after each object in it, which is quadratic for a long list of runs.
void check_limits(std::string_view text, std::string_view source) {
  using Event = Json::parse_event_t;
  std::vector<std::set<std::string>> keys_at_depth(kMaxJsonDepth + 1);
  std::size_t values = 0;
  const auto check = [&](int level, Event event, const Json& parsed) {
    const auto depth = static_cast<std::size_t>(level);
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth == kMaxJsonDepth)
      throw InputError(fmt::format("{} is nested more deeply than the limit of {} levels", source, depth));
    if ((opens || event == Event::value) && ++values > kMaxJsonValues)
      throw InputError(fmt::format("{} has more values than the limit of {}", source, kMaxJsonValues));
    if (opens) keys_at_depth[depth + 1].clear();
    if (event != Event::key) return opens;
    const auto& key = parsed.get_ref<const std::string&>();
    if (!keys_at_depth[depth].insert(key).second) {
      throw InputError(
          fmt::format("{} has the key \"{}\" twice in one object; remove one", source, abbreviate(key)));
    }
    if (keys_at_depth[depth].size() > kMaxJsonKeys) {
      throw InputError(
          fmt::format("{} has an object with more keys than the limit of {}", source, kMaxJsonKeys));
    }
    return false;
  };
  const Json discarded = Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

// Returns the line and column of the byte at `offset`, and the text around it.
std::string cite(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;
  std::size_t from = std::max(line_start, before.size() - std::min<std::size_t>(before.size(), 60));
  while (from < before.size() && (text[from] & 0xC0) == 0x80) ++from;
  return fmt::format("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                     before.size() - line_start + 1,
                     abbreviate(trim(text.substr(from, text.find('\n', from) - from))));
}

}  // namespace

Json parse_user_json(std::string_view text, std::string_view source) {
  if (trim(text).empty()) throw InputError(fmt::format("{} is empty", source));
  try {
    check_limits(text, source);
  } catch (const Json::parse_error& error) {
    if (error.byte <= text.size())
      throw InputError(fmt::format("{} is not valid JSON at {}", source, cite(text, error.byte - 1)));
    throw InputError(
        fmt::format("{} is truncated: the JSON ends before it is complete; get the whole file", source));
  } catch (const Json::out_of_range& error) {
    const std::string number = split(error.what(), '\'').at(1);  // The message quotes it.
    throw InputError(fmt::format("{} has too large a number at {}", source, cite(text, text.find(number))));
  }
  return parse_json(text);
}

Json parse_json(std::string_view text) {
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  return value.is_discarded() ? Json() : std::move(value);
}

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_page(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace contend
