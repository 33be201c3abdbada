// A configured source tree in the cache, in which one column after another is compiled.
//
// All columns with the same toolchain and the same configure script share a tree. Only the files that differ
// from the last column's are written, so `make` recompiles only what they affect, and the paths in the
// binaries are the same for every column.
#pragma once

#include <memory>

#include "postgres/sources/source_columns.hpp"
#include "postgres/sources/toolchain.hpp"

namespace contend::postgres {

// Everything but the source that decides what a build produces.
std::string toolchain_key(const Toolchain& toolchain, const Workspace& workspace);

class BuildTree {
 public:
  // Waits until no other command is building in it.
  BuildTree(const SourceColumn& column, const Toolchain& toolchain, const SourceStore& store, Cache& cache);

  // Builds the server, its programs and contrib, and installs them in `prefix`, which must not exist. The
  // installation can be moved. Throws InputError, with the compiler's message, if the source does not
  // compile.
  void install(const Path& prefix);

 private:
  Path own(const char* name) const { return entry_->folder() / name; }
  Launch in_tree(std::vector<std::string> words) const;
  void start_afresh() const;
  void update_sources() const;
  void configure() const;
  bool make(const Path& destination) const;
  [[noreturn]] void explain_failure() const;

  const SourceColumn& column_;
  const Toolchain& toolchain_;
  const SourceStore& store_;
  std::vector<TreeFile> files_;
  std::unique_ptr<Cache::Locked> entry_;
};

}  // namespace contend::postgres
