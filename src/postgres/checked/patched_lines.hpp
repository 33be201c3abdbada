// Where a patch's lines are in a build's code, so that the guests can stop near them and tell which have run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "postgres/build.hpp"
#include "postgres/guest/stops.hpp"

namespace contend::postgres {

struct ChangedLines {
  std::set<int> added;
  std::set<int> places;  // those, and where lines were removed
};

// By file, from a diff without context or prefixes.
std::map<std::string, ChangedLines> changed_lines(const std::string& diff);

class PatchedLines {
 public:
  PatchedLines() = default;

  // Throws InputError if the patch is too large to follow.
  PatchedLines(const Build& build, const std::string& diff);

  const std::vector<guest::PatchedCode>& code() const { return code_; }

  void give_to(guest::Stops& stops) const;

  // A sentence or two on the added lines that never ran. `ran` has an element for each of code().
  std::string describe(const std::vector<bool>& ran) const;

 private:
  void read_module(const Path& file, const std::map<std::string, ChangedLines>& changes);

  std::vector<guest::PatchedCode> code_;
  std::map<std::string, std::map<int, std::vector<std::size_t>>>
      starts_;                        // of each line of each file, in code_
  std::set<std::string> unfollowed_;  // C files none of whose added lines has code in the server
};

}  // namespace contend::postgres
