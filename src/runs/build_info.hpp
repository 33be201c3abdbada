#pragma once

#include "result/provenance.hpp"

namespace contend {

// Identifies the running binary.
ContendBuild build_info();

// Written by cmake/revision.cmake.
const char* source_version();
const char* source_commit();

}  // namespace contend
