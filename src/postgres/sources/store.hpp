// A private git repository in the cache, which holds every version of the source as a git tree.
//
// Git already does what a cache of sources needs. It names a tree by its content, rereads only the files
// whose size or time has changed, applies a diff without a checkout, and turns one checkout into another by
// writing only the files that differ. It also reads PostgreSQL's own .gitignore files, which tell a source
// from what a build has left beside it. The user's git configuration and repository play no part.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "postgres/workspace.hpp"
#include "support/cache.hpp"

namespace contend::postgres {

using TreeId = std::string;

struct TreeFile {
  std::string mode;
  std::string id;
  std::string path;
};

class SourceStore {
 public:
  // Other commands wait until it is unlocked. After that, trees can be read but not added.
  SourceStore(Cache& cache, const Workspace& workspace);
  void unlock() { lock_.reset(); }

  // Adds the sources in a folder, which is only read. A `lasting` folder is quicker to add a second time.
  TreeId add_folder(const Path& folder, bool lasting);

  // Adds the tree that results when `change` has run commands such as `apply --cached` on a copy of `base`.
  TreeId change(const TreeId& base, const std::function<void()>& change);

  // Returns what `make` returned for these parts in an earlier command, or else calls it.
  std::string remember(const std::vector<std::string>& parts, const std::function<std::string()>& make);

  // Runs git with these arguments. The second form throws HostError if it fails, and returns its output.
  ProcessResult try_git(std::vector<std::string> arguments) const;
  std::string git(std::vector<std::string> arguments) const;

  std::vector<TreeFile> files_of(const TreeId& tree, bool recursive = true) const;
  std::string read(const TreeId& tree, const std::string& path) const;

  // Makes `folder` hold the tree. `index` records what it held before, and other files are left alone.
  void check_out(const TreeId& tree, const Path& folder, const Path& index) const;

  // A hash of the files that a build reads. It leaves out the documentation, for example.
  std::string content_of(const TreeId& tree) const;

  // An empty folder in the workspace.
  Path scratch(const std::string& name) const;

  const Workspace& workspace() const { return workspace_; }

 private:
  ProcessResult run(std::vector<std::string> arguments, const Path& folder, const Path& index) const;
  TreeId write_tree(const Path& index) const;

  const Workspace& workspace_;
  std::unique_ptr<Cache::Locked> lock_;
  Path root_;
};

}  // namespace contend::postgres
