// Reads the preprocessor's output, whose markers say which file each line has come from.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contend::instrument {

// Whether the file belongs to the C++ library, the compiler or contend, or only wraps atomic instructions for
// another library. Nobody looks for a mistake there.
bool is_library_file(std::string_view path);

// Whether it is that, or a header that the distribution has installed.
bool is_system_file(std::string_view path);

// Lines that follow each other in one file.
struct Passage {
  std::string_view marker;         // the line before them
  std::string_view text;           // with its last line end
  std::vector<std::string> files;  // from the main file to this one, each including the next
};

std::vector<Passage> passages_of(std::string_view preprocessed);

}  // namespace contend::instrument
