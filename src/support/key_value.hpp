// Splits KEY=VALUE, as users write it in --set, --with and --build.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/text.hpp"

namespace contend {

struct KeyValue {
  std::string key;  // the text before the first '=', or all of it, without blanks at its ends
  std::optional<std::string> value;  // the text after that '=', as typed; empty if there is no '='
};

inline KeyValue split_key_value(std::string_view text) {
  const std::size_t equals = text.find('=');
  KeyValue pair{std::string(trim(text.substr(0, equals)))};
  if (equals != std::string_view::npos) pair.value = text.substr(equals + 1);
  return pair;
}

}  // namespace contend
