// Runs the Python package of reports/, which is built into the binary so that a copy works anywhere.
#pragma once

#include <string>
#include <vector>

namespace contend::cli {

// Throws InputError if `dir` cannot be written, and HostError if no Python has matplotlib. Creates nothing.
void check_report_possible(const std::string& dir);

// Writes charts and index.html for the results, profiles and reproductions in `files` into `dir`.
void write_report(const std::vector<std::string>& files, const std::string& dir);

}  // namespace contend::cli
