#pragma once

#include <span>
#include <string_view>

namespace contend {

// A data file that the build has put into the binary: see contend_embed in cmake/parts.cmake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace contend
