// Runs the Python package of reports/, which is built into the binary so that a copy works anywhere.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiler/profiling.hpp"
#include "result/naming.hpp"

namespace contend {

// Throws InputError if `dir` cannot be written, and HostError if no Python has matplotlib and Jinja. It
// leaves no file or folder behind.
void check_report_possible(const std::string& dir);

// Writes charts and index.html for the results, profiles and reproductions in `files` into `dir`.
void write_report(const std::vector<std::string>& files, const std::string& dir, const Naming& naming = {});

// The --report of a command that has just made `document`. Unless that is saved as `out`, it is kept in `dir`
// under `name`.
void write_own_report(const std::string& dir, const std::optional<std::string>& out, const std::string& name,
                      const std::string& document);

// Throws InputError if the document is damaged or too new, or if `naming` is given.
profiler::Profiles read_saved_profiles(const Json& document, const std::string& file, const Naming& naming);

}  // namespace contend
