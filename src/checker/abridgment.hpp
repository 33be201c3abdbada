// Shortens the steps of a finding to about a page.
#pragma once

#include "checker/check.hpp"
#include "machine/checking/schedule.hpp"

namespace contend::checking {

struct TraceLine {
  enum class Kind {
    ordinary,
    decisive,  // it is always shown
    note,      // it says what the task begins to do, and is shown unless that was long ago
    end,       // the task finishes
  };

  CheckFinding::Step step;
  Kind kind = Kind::ordinary;
};

// From each run of consecutive steps by one task, keeps the last few and all that are not ordinary. With
// `whole`, it keeps every step.
std::vector<CheckFinding::Step> abridge(const std::vector<TraceLine>& lines, bool whole);

// Small numbers are decimal, and others hexadecimal.
std::string value_text(std::uint64_t value);

}  // namespace contend::checking
