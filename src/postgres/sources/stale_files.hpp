// Tells `make` about the two cases in which a file's time does not show that it is out of date.
#pragma once

#include <set>

#include "postgres/workspace.hpp"

namespace contend::postgres {

// A killed compiler may leave a part of its output, with a new time. `sources` are left alone.
void outdate_files_written_since(std::filesystem::file_time_type start, const Path& tree,
                                 const std::set<Path>& sources);

// PostgreSQL's objects do not depend on their makefile, which may have changed their flags.
void outdate_products_in(const Path& folder, const std::set<Path>& sources);

}  // namespace contend::postgres
