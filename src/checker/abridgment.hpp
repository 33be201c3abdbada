// Shortens the steps of a finding to about a page.
#pragma once

#include "checker/check.hpp"

namespace contend::checking {

struct TraceLine {
  enum class Kind {
    ordinary,
    decisive,  // it is always shown
    note,      // it says what the task begins to do, and is always shown
    end,       // the task finishes
  };

  CheckFinding::Step step;
  Kind kind = Kind::ordinary;
};

// From each run of consecutive steps by one task, keeps the last few and all that are not ordinary. With
// `whole`, it keeps every step.
std::vector<CheckFinding::Step> abridge(const std::vector<TraceLine>& lines, bool whole);

// "A" for task 0.
std::string task_name(std::uint64_t task);

// Small numbers are decimal, and others hexadecimal.
std::string value_text(std::uint64_t value);

}  // namespace contend::checking
