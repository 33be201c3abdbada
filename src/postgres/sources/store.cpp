#include "postgres/sources/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "postgres/sources/tools.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

// The top of a working folder often has the user's own files, such as a result, a patch, or another build.
// The last line of patterns is for editors' files, and for a source that has lost its .gitignore files.
constexpr const char* kNotSource =
    "/* !/.* /.*/ !/README* !/COPYRIGHT !/Makefile !/*.in !/*.m4 !/configure* !/meson* "
    "!/config/ !/contrib/ !/doc/ !/src/ "
    "*.o *.a *.so .deps/ objfiles.txt *.orig *.rej *~ .*.sw? .#* \\#*# tags TAGS";

constexpr const char* kBytesAsTheyAre = "* -text -ident -filter -working-tree-encoding\n";

std::string output_or_throw(ProcessResult result) {
  if (result.status == 0) return std::move(result.output);
  throw HostError("git failed in the cache of sources:" + quote_output(result.output));
}

}  // namespace

SourceStore::SourceStore(Cache& cache, const Workspace& workspace)
    : workspace_(workspace), lock_(cache.lock("sources", key_of({kNotSource}))), root_(lock_->folder()) {
  require_programs({"git"}, "building from source");
  if (fs::exists(root_ / "remembered")) return;
  fs::remove_all(root_ / "git");
  run_or_throw(workspace.as_self({"git", "init", "--quiet", "--bare", "--template=", root_ / "git"}),
               "making the cache of sources");
  std::string patterns = kNotSource;
  std::ranges::replace(patterns, ' ', '\n');
  fs::create_directories(root_ / "git/info");
  write_bytes(root_ / "git/info/exclude", patterns + '\n');
  write_bytes(root_ / "git/info/attributes", kBytesAsTheyAre);
  fs::create_directory(root_ / "remembered");
}

ProcessResult SourceStore::run(std::vector<std::string> arguments, const Path& folder,
                               const Path& index) const {
  arguments.insert(arguments.begin(), {"git", "-c", "core.compression=1", "-c", "core.quotePath=false"});
  Launch launch = workspace_.as_self(std::move(arguments));
  launch.folder = folder;
  launch.environment->insert(launch.environment->end(),
                             {"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + (root_ / "git").string(),
                              "GIT_WORK_TREE=.", "GIT_INDEX_FILE=" + index.string()});
  // The output may be a whole file, which run_to_end() would shorten and trim.
  launch.log = workspace_.own("git.log");
  // Whoever uses an index has locked it in the cache, so git's own lock can only be left from a killed
  // command.
  fs::remove(index.string() + ".lock");
  const int status = Process(launch).wait(kNoLimit).value();
  return {status, read_bytes(launch.log)};
}

ProcessResult SourceStore::try_git(std::vector<std::string> arguments) const {
  return run(std::move(arguments), scratch("no-files"), workspace_.own("index"));
}

std::string SourceStore::git(std::vector<std::string> arguments) const {
  return output_or_throw(try_git(std::move(arguments)));
}

Path SourceStore::scratch(const std::string& name) const {
  Path folder = workspace_.own(name);
  fs::remove_all(folder);
  fs::create_directory(folder);
  return folder;
}

// PostgreSQL's source has no symbolic links, but its builds make some. Through a link, our build could write
// to the user's folder, or read a file that the tree's hash does not cover.
TreeId SourceStore::write_tree(const Path& index) const {
  const auto on_index = [&](std::vector<std::string> arguments) {
    return output_or_throw(run(std::move(arguments), scratch("no-files"), index));
  };
  for (const std::string& line : split(on_index({"ls-files", "--stage", "-z"}), '\0')) {
    if (line.empty() || line.starts_with("100")) continue;
    const std::string path = line.substr(line.find('\t') + 1);
    fmt::print(stderr, "warning: {} is {}, and is left out of the build\n", abbreviate(path),
               line.starts_with("120") ? "a symbolic link" : "a repository of its own");
    on_index({"update-index", "--force-remove", "--", path});
  }
  return TreeId(trim(on_index({"write-tree"})));
}

TreeId SourceStore::add_folder(const Path& folder, bool lasting) {
  const Path index = lasting ? root_ / ("index-" + key_of({folder})) : scratch("unpacked-index") / "index";
  const ProcessResult added = run({"add", "--all"}, folder, index);
  // Git only warns of a folder that it cannot open.
  if (added.status != 0 || added.output.find("could not open directory") != std::string::npos) {
    throw InputError(fmt::format("cannot read the source in {}:{}", abbreviate(folder.string()),
                                 quote_output(added.output)));
  }
  return write_tree(index);
}

TreeId SourceStore::change(const TreeId& base, const std::function<void()>& change) {
  git({"read-tree", base});
  change();
  return write_tree(workspace_.own("index"));
}

std::string SourceStore::remember(const std::vector<std::string>& parts,
                                  const std::function<std::string()>& make) {
  const Path file = root_ / "remembered" / key_of(parts);
  if (!fs::exists(file)) write_atomically(file, make());
  return read_bytes(file);
}

std::vector<TreeFile> SourceStore::files_of(const TreeId& tree, bool recursive) const {
  std::vector<TreeFile> files;
  std::istringstream listing(git({"ls-tree", recursive ? "-rz" : "-z", tree}));
  TreeFile file;
  for (std::string type; listing >> file.mode >> type >> file.id;) {
    std::getline(listing.ignore(), file.path, '\0');
    files.push_back(file);
  }
  return files;
}

std::string SourceStore::read(const TreeId& tree, const std::string& path) const {
  return git({"cat-file", "blob", tree + ":" + path});
}

void SourceStore::check_out(const TreeId& tree, const Path& folder, const Path& index) const {
  output_or_throw(run({"read-tree", "--reset", "-u", tree}, folder, index));
}

std::string SourceStore::content_of(const TreeId& tree) const {
  std::vector<std::string> parts;
  for (const auto& [mode, id, path] : files_of(tree, false)) {
    if (path == "src" || path == "contrib" || path == "config" || path == "configure" ||
        path == "GNUmakefile.in")
      parts.insert(parts.end(), {path, id});
  }
  return key_of(parts);
}

}  // namespace contend::postgres
