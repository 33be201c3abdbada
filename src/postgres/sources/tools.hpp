// The programs that fetch, patch and compile a source.
#pragma once

#include <string>
#include <vector>

#include "postgres/workspace.hpp"

namespace contend::postgres {

bool is_on_path(const std::string& program);

// Throws a HostError that names the missing ones and their packages. `purpose` is as in "building
// PostgreSQL".
void require_programs(const std::vector<std::string>& programs, const std::string& purpose);

// Runs a program that needs the user's own environment, for a proxy or for the keys to a repository. It
// never asks a question, and its messages are in English.
Launch with_user_environment(std::vector<std::string> words, const Path& folder);

// Like quote_output(), but keeps the first lines, where a compiler and `git apply` give the cause.
std::string quote_first_lines(std::string_view output);

}  // namespace contend::postgres
