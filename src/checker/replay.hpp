// Making a finding short, and writing it down so that it can be run again.
//
// A token is SCENARIO:PLOT:DEVIATIONS, such as lock:417:a3b.b5s1.c9x1. Each deviation names a task by its
// letter and one of its steps by number, and then says what happens there: the task of that letter runs, the
// load reads this many stores back (s), a spin gives up (x), or the step takes its unusual course (u).
#pragma once

#include "checker/case_executor.hpp"

namespace contend::checking {

// When it has passed, the shortest schedule so far is the result.
using Deadline = std::chrono::steady_clock::time_point;

// Removes every deviation that is not needed to reach the same verdict.
Witness shrink(CaseExecutor& executor, const Witness& found, Deadline deadline = Deadline::max());

// Searches the case a little further for a failure that is easier to understand, and shrinks the best: one
// that does harm during the run, one that needs no stale load, or one with fewer steps.
Witness simplest_like(CaseExecutor& executor, const Witness& first, Deadline deadline = Deadline::max());

inline constexpr const char* kStrayedFromToken =
    "The run strayed from the token: the code has changed since it was printed.";

// Splits FILE:LINE, or throws an InputError that names the option.
std::pair<std::string, std::uint32_t> parse_source_line(const std::string& option, const std::string& text);

struct Token {
  std::string scenario;
  Witness witness;
};

Token parse_token(const std::string& text);
std::string token_text(const Token& token);

}  // namespace contend::checking
