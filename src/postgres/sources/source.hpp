// Reads what --source names: a folder, a tarball or REPOSITORY@REVISION.
#pragma once

#include <string>

#include "postgres/sources/store.hpp"

namespace contend::postgres {

struct Source {
  TreeId tree;
  std::string release;   // such as "15.18" or "19devel"
  std::string revision;  // the git commit, or else the release and a hash of the content
  std::string label;     // the folder's, tarball's or revision's name, for a column that needs one
};

// Throws InputError if there is no source of PostgreSQL at `place`.
Source read_source(const std::string& place, SourceStore& store);

}  // namespace contend::postgres
