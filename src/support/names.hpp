// Looks up a name that a user typed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

// Returns the valid names that `name` is most likely a misspelling of, or none if nothing is close.
std::vector<std::string> nearest_names(std::string_view name, const std::vector<std::string>& valid);

// Throws an InputError such as: unknown variant 'one-lok'; did you mean 'one-lock'? Valid: two-lock, one-lock
[[noreturn]] void reject_name(std::string_view kind, std::string_view name,
                              const std::vector<std::string>& valid);

// Returns the position of `name` in `valid`, or calls reject_name.
std::size_t choose_name(std::string_view kind, std::string_view name, const std::vector<std::string>& valid);

// Returns the member `name` of every item.
template <class Items>
std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

// Returns the item with that name, or calls reject_name.
template <class Items>
const auto& find_named(std::string_view kind, std::string_view name, const Items& items) {
  return items[choose_name(kind, name, names_of(items))];
}

}  // namespace contend
