// Adds a user's variants and workloads to those that are built in, for --load.
#pragma once

#include "instrument/compiler.hpp"

namespace contend {

// Compiles the file for one machine, and registers what it defines. Throws InputError with the compiler's own
// message, and HostError if there is no compiler.
instrument::CompiledFile load_plugin(const std::string& path, const std::string& cxxflags,
                                     const std::string& machine);

}  // namespace contend
