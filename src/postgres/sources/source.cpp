#include "postgres/sources/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "postgres/sources/tools.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCommitDigits = 40;
constexpr std::size_t kContentDigits = 16;

[[noreturn]] void reject_source(const std::string& place) {
  throw InputError(
      fmt::format("--source: '{}' is not PostgreSQL's source, which has `configure` and `src` at its top; "
                  "for an installed "
                  "server, give --build",
                  abbreviate(place)));
}

bool is_source_folder(const Path& folder) {
  std::error_code error;
  return fs::is_regular_file(folder / "configure", error) && fs::is_directory(folder / "src", error);
}

Source describe_source(const TreeId& tree, const std::string& place, SourceStore& store) {
  const std::string release = store.remember({"release", tree}, [&] {
    constexpr std::string_view kVariable = "\nPACKAGE_VERSION='";
    const std::string script = store.read(tree, "configure");
    const std::size_t found = script.find(kVariable);
    if (found == std::string::npos || script.find("PostgreSQL") == std::string::npos) reject_source(place);
    const std::size_t start = found + kVariable.size();
    return abbreviate(script.substr(start, script.find('\'', start) - start));
  });
  return {tree, release,
          fmt::format("release {}, content {}", release, store.content_of(tree).substr(0, kContentDigits))};
}

TreeId add_tarball(const Path& file, const std::string& place, SourceStore& store) {
  const Path unpacked = store.scratch("unpacked");
  const ProcessResult result = run_to_end(
      store.workspace().as_self({"tar", "--force-local", "--no-same-owner", "-xf", file, "-C", unpacked}));
  if (result.status != 0)
    throw InputError(
        fmt::format("--source: cannot unpack '{}':{}", abbreviate(place), quote_output(result.output)));
  Path top = unpacked;
  for (const Path& folder : fs::directory_iterator(unpacked)) {
    if (!is_source_folder(top)) top = folder;
  }
  if (!is_source_folder(top)) reject_source(place);
  TreeId tree = store.add_folder(top, false);
  fs::remove_all(unpacked);
  return tree;
}

Source read_tarball(const Path& file, const std::string& place, SourceStore& store) {
  const auto add = [&] {
    fmt::print(stderr, "Unpacking {}.\n", abbreviate(file.filename().string()));
    return add_tarball(file, place, store);
  };
  Source source = describe_source(store.remember({"tarball", file_stamp(file)}, add), place, store);
  source.label = file.stem().extension() == ".tar" ? file.stem().stem() : file.stem();
  return source;
}

// The option keeps `git status` from refreshing the user's index.
ProcessResult ask_repository(const Path& repository, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
  Launch launch = with_user_environment(std::move(arguments), repository);
  launch.environment->push_back("GIT_CEILING_DIRECTORIES=" + repository.parent_path().string());
  return run_to_end(launch);
}

Source read_folder(const Path& folder, const std::string& place, SourceStore& store) {
  if (!is_source_folder(folder)) {
    if (!fs::exists(folder / "HEAD")) reject_source(place);
    throw InputError(fmt::format("--source: '{0}' is a bare repository; name a revision, as in {0}@master",
                                 abbreviate(place)));
  }
  Source source = describe_source(store.add_folder(folder, true), place, store);
  source.label = folder.filename();
  const ProcessResult head = ask_repository(folder, {"rev-parse", "--verify", "--quiet", "HEAD"});
  if (head.status != 0) return source;
  const ProcessResult edits =
      ask_repository(folder, {"status", "--porcelain", "--untracked-files=normal", "--", "src", "contrib",
                              "config", "configure", "GNUmakefile.in"});
  source.revision = "commit " + split(head.output, '\n').back();
  if (edits.status != 0 || !edits.output.empty())
    source.revision +=
        " with uncommitted edits, content " + store.content_of(source.tree).substr(0, kContentDigits);
  return source;
}

Source read_revision(const std::string& repository, const std::string& revision, SourceStore& store) {
  const std::string place = repository + "@" + revision;
  std::error_code not_local;
  Path local = fs::canonical(expand_home(repository), not_local);
  const auto ask = [&](std::vector<std::string> arguments) {
    const ProcessResult result = ask_repository(local, std::move(arguments));
    if (result.status == 0) return split(result.output, '\n').back();
    throw InputError(fmt::format("--source: cannot read the revision '{}' of '{}':{}", abbreviate(revision),
                                 abbreviate(repository), quote_output(result.output)));
  };
  const auto commit_of = [&](const std::string& name) {
    return ask({"rev-parse", "--verify", name + "^{commit}"});
  };
  const auto add_commit = [&](const std::string& commit) {
    const Path archive = store.scratch("archive") / "source.tar";
    ask({"-c", "core.autocrlf=false", "archive", "--output", archive, commit});
    TreeId tree = add_tarball(archive, place, store);
    fs::remove(archive);
    return tree;
  };
  const auto tree_of = [&](const std::string& commit) {
    return store.remember({"commit", commit}, [&] { return add_commit(commit); });
  };
  std::string commit;
  if (not_local) {
    local = store.scratch("fetched");
    const bool is_commit = revision.size() == kCommitDigits &&
                           revision.find_first_not_of("0123456789abcdef") == std::string::npos;
    // A branch may have moved, so the remote is asked what it names now.
    const std::string named = is_commit ? revision : ask({"ls-remote", "--", repository, revision});
    if (named.empty()) {
      throw InputError(
          fmt::format("--source: '{}' has no branch or tag '{}'; a commit needs all its {} digits",
                      abbreviate(repository), abbreviate(revision), kCommitDigits));
    }
    commit = store.remember({"fetched", named}, [&] {
      fmt::print(stderr, "Fetching {}.\n", abbreviate(revision));
      ask({"init", "--quiet", "--bare"});
      ask({"fetch", "--quiet", "--depth=1", "--", repository, revision});
      std::string fetched = commit_of("FETCH_HEAD");
      tree_of(fetched);
      return fetched;
    });
  } else {
    commit = commit_of(revision);
  }
  Source source = describe_source(tree_of(commit), place, store);
  source.revision = "commit " + commit;
  source.label = revision;
  return source;
}

}  // namespace

Source read_source(const std::string& place, SourceStore& store) {
  std::error_code missing;
  const Path path = fs::canonical(expand_home(place), missing);
  if (!missing)
    return fs::is_directory(path) ? read_folder(path, place, store) : read_tarball(path, place, store);
  // Both sides may have an @ of their own, as in git@host:pg.git@master and pg@HEAD@{1}.
  for (std::size_t at = place.rfind('@'); at != std::string::npos && at > 0; at = place.rfind('@', at - 1)) {
    const std::string repository = place.substr(0, at);
    const std::string revision = place.substr(at + 1);
    if (revision.empty() || revision.starts_with('-') || revision.starts_with('{')) continue;
    if (fs::is_directory(expand_home(repository), missing) || repository.find(':') != std::string::npos)
      return read_revision(repository, revision, store);
  }
  throw InputError(fmt::format("--source: there is no '{}'; give a folder, a tarball, or REPOSITORY@REVISION",
                               abbreviate(place)));
}

}  // namespace contend::postgres
