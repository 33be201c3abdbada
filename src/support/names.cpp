#include "support/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replace = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> nearest_names(std::string_view name, const std::vector<std::string>& valid) {
  const std::string typed = to_lower(name);
  std::vector<std::string> nearest;
  std::size_t best = std::max<std::size_t>(2, typed.size() / 3);
  for (const std::string& candidate : valid) {
    const std::string lower = to_lower(candidate);
    std::size_t distance = edit_distance(typed, lower);
    if (typed.size() >= 3 && lower.find(typed) != std::string::npos)
      distance = std::min<std::size_t>(distance, 2);
    if (distance < best) nearest.clear();
    best = std::min(best, distance);
    if (distance == best) nearest.push_back(candidate);
  }
  return nearest;
}

void reject_name(std::string_view kind, std::string_view name, const std::vector<std::string>& valid) {
  const std::string shown = abbreviate(name);
  const std::vector<std::string> nearest = nearest_names(shown, valid);
  const std::string hint =
      nearest.empty() ? "." : fmt::format("; did you mean '{}'?", fmt::join(nearest, "' or '"));
  throw InputError(fmt::format("unknown {} '{}'{} Valid: {}", kind, shown, hint, fmt::join(valid, ", ")));
}

std::size_t choose_name(std::string_view kind, std::string_view name, const std::vector<std::string>& valid) {
  const auto found = std::find(valid.begin(), valid.end(), name);
  if (found == valid.end()) reject_name(kind, name, valid);
  return static_cast<std::size_t>(found - valid.begin());
}

}  // namespace contend
