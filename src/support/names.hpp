// Looking up a name that a user typed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend {

// The valid names that `name` is most likely a misspelling of; none if nothing is close.
std::vector<std::string> nearest_names(std::string_view name, const std::vector<std::string>& valid);

// Throws an InputError such as: unknown variant 'one-lok'; did you mean 'one-lock'? Valid: two-lock, one-lock
[[noreturn]] void reject_name(std::string_view kind, std::string_view name,
                              const std::vector<std::string>& valid);

// The position of `name` in `valid`, or that error.
std::size_t choose_name(std::string_view kind, std::string_view name, const std::vector<std::string>& valid);

// The member `name` of every item.
template <class Items>
std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

// The item of that name, or that error.
template <class Items>
const auto& find_named(std::string_view kind, std::string_view name, const Items& items) {
  return items[choose_name(kind, name, names_of(items))];
}

}  // namespace contend
