// Lets a C++ file include C that is not valid C++.
//
// The C files are compiled as C, in a unit of their own. The C++ file keeps their macros and types, and sees
// their functions and variables only as declarations. Static ones that it uses are exported by the C unit.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace contend::instrument {

struct SeparatedC {
  std::string cpp{};  // preprocessed
  std::string c;      // includes the C files, after the macros that the C++ file had defined for them
};

// `preprocessed` was made with -dD, and has included contend's <stdatomic.h>. The user's headers that
// `c_files` include count as C too.
SeparatedC separate_c(std::string_view preprocessed, const std::set<std::string>& c_files);

// The included files that may be C, and in which the compiler's output reports an error.
std::set<std::string> c_files_with_errors(std::string_view preprocessed, std::string_view output);

}  // namespace contend::instrument
