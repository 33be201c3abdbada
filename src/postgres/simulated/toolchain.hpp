// Builds PostgreSQL so that the simulator or the checker sees it. No file of its source changes.
#pragma once

#include <span>

#include "postgres/build.hpp"
#include "postgres/sources/toolchain.hpp"
#include "support/cache.hpp"

namespace contend::postgres {

// These write a wrapper of gcc into the workspace, and throw HostError unless this host is an x86-64. The
// second builds with assertions.
Toolchain instrumenting_toolchain(const Workspace& workspace);
Toolchain checking_toolchain(const Workspace& workspace);

// That gcc finds contend under the name of its assembler. If contend was called so, this instruments the
// input and runs the real assembler in its place.
void act_as_assembler_if_called_so(std::span<char*> arguments);

// These return the value of LD_PRELOAD that makes a program a guest.
std::string preload_for_clients(const Workspace& workspace);
std::string preload_for_server(const Build& build, const Workspace& workspace, Cache& cache,
                               bool is_checked = false);

}  // namespace contend::postgres
