// Writing JSON. Text from users and hosts may not be UTF-8: such bytes are replaced, where dump() would
// throw.
#pragma once

#include <optional>
#include <string>

#include "support/json.hpp"

namespace contend {

inline std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Indented, and ending in a newline.
inline std::string json_page(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace contend
