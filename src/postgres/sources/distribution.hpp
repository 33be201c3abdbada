// Downloads the distribution's source package of PostgreSQL. It needs neither root nor a deb-src line.
#pragma once

#include "postgres/workspace.hpp"
#include "support/cache.hpp"

namespace contend::postgres {

// Returns the upstream tarball, without the distribution's patches. It is downloaded once for each release of
// the distribution. Throws HostError, with the remedy, if apt cannot provide it.
Path distribution_tarball(Cache& cache, const Workspace& workspace);

}  // namespace contend::postgres
