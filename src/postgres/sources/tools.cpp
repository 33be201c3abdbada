#include "postgres/sources/tools.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::postgres {

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  return std::ranges::any_of(split(path != nullptr ? path : "/usr/bin:/bin", ':'), [&](const Path& folder) {
    return folder.is_absolute() && access((folder / program).c_str(), X_OK) == 0;
  });
}

void require_programs(const std::vector<std::string>& programs, const std::string& purpose) {
  std::vector<std::string> missing = programs;
  std::erase_if(missing, is_on_path);
  if (missing.empty()) return;
  throw HostError(
      fmt::format("{} needs {}, which the PATH does not have; on Debian or Ubuntu, run `sudo apt-get "
                  "install {}`",
                  purpose, fmt::join(missing, " and "), fmt::join(missing, " ")));
}

Launch with_user_environment(std::vector<std::string> words, const Path& folder) {
  // A git hook, or `git rebase --exec`, sets the first of these for its own repository.
  constexpr std::array kReplaced{
      "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_TERMINAL_PROMPT=", "LC_ALL="};
  std::vector<std::string> variables{"LC_ALL=C", "GIT_TERMINAL_PROMPT=0"};
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string variable = *next;
    if (std::ranges::none_of(kReplaced, [&](const char* start) { return variable.starts_with(start); }))
      variables.push_back(variable);
  }
  return {.words = std::move(words), .folder = folder, .environment = std::move(variables)};
}

std::string quote_first_lines(std::string_view output) {
  constexpr std::size_t kShown = 30;
  std::string quoted;
  std::size_t lines = 0;
  // Leading blanks are kept, so that a compiler's caret stays under its token.
  for (std::size_t start = 0, end = 0; start < output.size(); start = end + 1) {
    end = std::min(output.find('\n', start), output.size());
    if (end > start && ++lines <= kShown) quoted.append("\n  ").append(output.substr(start, end - start));
  }
  return lines > kShown ? fmt::format("{}\n  ({} more)", quoted, counted(lines - kShown, "line")) : quoted;
}

}  // namespace contend::postgres
