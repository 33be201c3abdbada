// Finds what an instrumented subject does that the simulated and checking machines cannot see. It warns about
// what may be harmless, and throws InputError for synchronization that would be missed.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "instrument/compiler.hpp"
#include "instrument/user_flags.hpp"

namespace contend::instrument {

// Whether -lNAME is a part of the C or C++ library, whose functions are known one by one.
bool is_standard_library(const std::string& name);

class BlindSpots {
 public:
  BlindSpots(std::string source, Purpose purpose, std::filesystem::path scratch);

  void scan_assembly(std::string_view assembly);

  // `ours` are the instrumented objects, and `theirs` the objects and libraries that the user has named.
  void scan_calls(const Words& ours, const Words& theirs);

  std::vector<std::string> warnings() const { return {warnings_.begin(), warnings_.end()}; }

 private:
  void require_rewritable(const std::string& line, const std::string& place) const;
  void require_no_sharing(const std::string& object, const std::set<std::string>& called) const;
  std::vector<std::string> lines_from(const Words& command) const;
  [[noreturn]] void refuse(const std::string& what, const std::string& remedy) const;

  std::string source_;
  Purpose purpose_;
  std::filesystem::path scratch_;
  std::set<std::string> warnings_;
};

}  // namespace contend::instrument
