// Runs the Python package of reports/, which is built into the binary so that a copy works anywhere.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profiler/profiling.hpp"
#include "result/naming.hpp"

namespace contend {

// Writes charts and index.html for the results, profiles and reproductions in `files` into `dir`.
void write_report(const std::vector<std::string>& files, const std::string& dir, bool force,
                  const Naming& naming = {});

// The --report of a command that makes a document.
struct OwnReport {
  std::string dir;
  std::string name;  // Unless the document is saved as `out`, it is kept as NAME.json in `dir`.
  std::optional<std::string> out;
  bool force = false;
  bool resumes = false;                // whether `out` is continued, so that a report of it may be replaced
  std::set<std::string> superseded{};  // the hash of `out` before it was continued

  // Call it before measuring. Throws InputError if `dir` cannot be written or a file in it would be lost, and
  // HostError if no Python has matplotlib and Jinja. It leaves no file or folder behind.
  void check();

  void write(const std::string& document) const;
};

// Throws InputError if the document is damaged or too new, or if `naming` is given.
profiler::Profiles read_saved_profiles(const Json& document, const std::string& file, const Naming& naming);

}  // namespace contend
