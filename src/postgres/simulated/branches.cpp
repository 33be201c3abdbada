#include "postgres/simulated/branches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "postgres/guest/board.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::size_t end_of_word(std::string_view sql, std::size_t at) {
  while (at < sql.size() && is_word_letter(sql[at])) ++at;
  return at;
}

std::size_t past(std::string_view sql, std::string_view closing, std::size_t from) {
  const std::size_t found = sql.find(closing, from);
  return found == std::string_view::npos ? sql.size() : found + closing.size();
}

// Returns the end of the comment, quotation, word or other character at `at`. A backslash means nothing in
// the first two.
std::size_t end_of_token(std::string_view sql, std::size_t at) {
  const std::string_view rest = sql.substr(at);
  if (rest.starts_with("--")) return past(sql, "\n", at);
  if (rest.starts_with("/*")) {
    for (at += 2; at < sql.size() && !sql.substr(at).starts_with("*/");)
      at = sql.substr(at).starts_with("/*") ? end_of_token(sql, at) : at + 1;
    return std::min(at + 2, sql.size());
  }
  if (rest.starts_with("E'") || rest.starts_with("e'")) {
    for (at += 2; at < sql.size() && (sql[at] != '\'' || sql.substr(at).starts_with("''"));)
      at += sql[at] == '\\' || sql[at] == '\'' ? 2 : 1;
    return std::min(at + 1, sql.size());
  }
  if (rest[0] == '\'' || rest[0] == '"') return past(sql, rest.substr(0, 1), at + 1);
  const std::size_t word = end_of_word(sql, at + 1);
  if (rest[0] == '$' && sql.substr(word).starts_with('$'))
    return past(sql, sql.substr(at, word + 1 - at), word + 1);
  return is_word_letter(rest[0]) ? word : at + 1;
}

// A backslash at the end of a line continues the command.
std::size_t end_of_command(std::string_view sql, std::size_t at) {
  do {
    at = past(sql, "\n", at);
  } while (sql.substr(0, at).ends_with("\\\n") && at < sql.size());
  return at;
}

void mark_script(Script& script, std::vector<Branch>& branches) {
  const std::string sql = std::exchange(script.text, "");
  for (std::size_t at = 0; at < sql.size();) {
    const bool is_command = sql[at] == '\\' && end_of_word(sql, at + 1) > at + 1;
    const std::size_t start = std::exchange(at, is_command ? end_of_command(sql, at) : end_of_token(sql, at));
    script.text.append(sql, start, at - start);
    if (!is_command) continue;
    const std::string command = to_lower(sql.substr(start, end_of_word(sql, start + 1) - start));
    const std::string place =
        fmt::format("line {} of {}", 1 + std::count(&sql[0], &sql[start], '\n'), source_name(script.name));
    if (command == "\\shell" || command == "\\setshell") {
      throw InputError(fmt::format(
          "{} in {} would run outside virtual time; remove it, or leave out --machine", command, place));
    }
    if (command != "\\if" && command != "\\elif" && command != "\\else") continue;
    script.text += fmt::format("\n\\shell {} {}\n", guest::kBranchCommand, branches.size());
    branches.push_back({"the branch in " + place});
  }
}

}  // namespace

MarkedWorkload mark_branches(const Workload& workload) {
  MarkedWorkload marked{workload};
  for (const Script& script : workload.scripts)
    marked.branches.push_back({"the script " + script.name, workload.scripts.size() > 1});
  for (Script& script : marked.workload.scripts) mark_script(script, marked.branches);
  return marked;
}

}  // namespace contend::postgres
