#pragma once

#include "support/json.hpp"

namespace contend {

// Which binary this is: version, compiler, commit (if built in a git checkout) and id (the linker's hash).
Json build_info();

// Written by cmake/revision.cmake.
const char* source_version();
const char* source_commit();

}  // namespace contend
