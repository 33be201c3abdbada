// Converts between JSON and text. Use these functions in place of Json::parse and Json::dump: the library's
// parser and serializer take seconds to compile in every file that calls them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/json.hpp"

namespace contend {

// Parses JSON that contend itself supplies, and returns null if it is malformed. Users' files go through
// parse_user_json, which enforces limits and explains errors.
Json parse_json(std::string_view text);

// Returns the value on one line. Bytes that are not UTF-8 are replaced, where dump() would throw.
std::string json_line(const Json& value);

// Returns the value indented, and ending in a newline.
std::string json_page(const Json& value);

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace contend
