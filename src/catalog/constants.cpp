#include "catalog/constants.hpp"

#include <fmt/format.h>

#include "support/embedded_file.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace contend {

std::span<const EmbeddedFile> constant_files();

namespace {

// The constant's name as PostgreSQL writes it, and its counterpart. Both are empty if it has none.
std::pair<std::string, std::string> find_constant(const std::string& name) {
  const Json constants = Json::parse(constant_files().front().text);
  for (const auto& [constant, counterpart] : constants.items()) {
    if (to_lower(constant) == to_lower(name)) return {constant, counterpart.get<std::string>()};
  }
  return {};
}

}  // namespace

bool is_known_constant(const std::string& name) { return !find_constant(name).first.empty(); }

bool looks_like_constant(const std::string& name) {
  return name != to_lower(name) &&
         name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
}

std::string advice_on_constant(const std::string& name) {
  const auto [constant, counterpart] = find_constant(name);
  if (constant.empty()) {
    return fmt::format(
        "{0} is not a setting. If it is a #define of PostgreSQL, vary it with `contend pg --define {0}=A,B`.",
        abbreviate(name));
  }
  return fmt::format(
      "{0} is a constant in PostgreSQL's source, and not a setting. Vary it with `contend pg --define "
      "{0}=A,B`. In "
      "the engine it is {1}.",
      constant, counterpart);
}

}  // namespace contend
