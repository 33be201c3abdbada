#include "postgres/sources/build_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "host/host.hpp"
#include "postgres/sources/build_progress.hpp"
#include "postgres/sources/stale_files.hpp"
#include "postgres/sources/tools.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

// With "pgsql" in the prefix, the installation has plain bin, lib, share and include folders.
constexpr std::string_view kInstallPrefix = "/usr/local/pgsql";

// Without --enable-depend, a changed header recompiles nothing.
constexpr std::array kConfigureOptions{"--enable-depend",    "--enable-debug", "--disable-rpath",
                                       "--without-readline", "--without-zlib", "--without-icu",
                                       "CFLAGS=-O2"};

// `make` finds a toolchain's compiler under this name. The binaries record it, so it must not be a path in
// the cache.
constexpr const char* kCompilerAlias = "contend-cc";

bool is_folder_makefile(const Path& file) {
  return file.filename() == "Makefile" || file.filename() == "GNUmakefile";
}

// What configure reads, and the rules that every makefile includes. A change to one may affect any file.
bool affects_whole_build(const std::string& path) {
  const std::string name = Path(path).filename();
  if (!path.starts_with("src/"))
    return path == "configure" || path == "GNUmakefile.in" || name.ends_with(".mk");
  return name.ends_with(".in") || name.starts_with("Makefile.") ||
         (name.ends_with(".mk") && name != "nls.mk") || path.starts_with("src/template/");
}

// From the lines that introduce the first error, so that earlier warnings do not hide it.
std::string_view from_first_error(std::string_view messages) {
  std::size_t at = messages.size();
  for (const char* sign : {"error", "Error", "undefined reference", "multiple definition", "***"}) {
    // A warning may quote a line of source that has one of these words.
    for (std::size_t found = 0; (found = messages.find(fmt::format(": {}", sign), found)) < at;) at = found;
  }
  if (at == messages.size()) return messages;
  for (int lines = 0; lines < 3 && at != std::string::npos && at > 0; ++lines)
    at = messages.rfind('\n', at - 1);
  return messages.substr(at == std::string::npos ? 0 : at);
}

}  // namespace

std::string toolchain_key(const Toolchain& toolchain, const Workspace& workspace) {
  require_programs({"gcc", "make", "bison", "flex", "perl"}, "building PostgreSQL");
  const auto ask = [&](const char* option) { return run_to_end(workspace.as_self({"gcc", option})).output; };
  return key_of({toolchain.id, ask("--version"), ask("-dumpmachine"),
                 fmt::format("{}", fmt::join(kConfigureOptions, " "))});
}

BuildTree::BuildTree(const SourceColumn& column, const Toolchain& toolchain, const SourceStore& store,
                     Cache& cache)
    : column_(column), toolchain_(toolchain), store_(store), files_(store.files_of(column.tree)) {
  if (cache.root().string().find_first_of(" \t\n'\"`$\\:#%;&|()<>*?[") != std::string::npos) {
    throw HostError(
        fmt::format("PostgreSQL's makefiles cannot work in '{}'; set XDG_CACHE_HOME to a folder whose "
                    "path has no blanks or punctuation",
                    abbreviate(cache.root().string())));
  }
  std::vector<std::string> inputs{toolchain_key(toolchain, store.workspace())};
  for (const TreeFile& file : files_) {
    if (affects_whole_build(file.path)) inputs.insert(inputs.end(), {file.path, file.id});
  }
  entry_ = cache.lock("tree", key_of(inputs));
}

Launch BuildTree::in_tree(std::vector<std::string> words) const {
  Launch launch = store_.workspace().as_self(std::move(words));
  launch.folder = own("source");
  for (std::string& variable : *launch.environment) {
    if (variable.starts_with("PATH=")) variable += ":" + own("tools").string();
  }
  // The linker then lets each program find libpq beside it, wherever the installation is. A killed compiler
  // leaves its temporary files in the workspace.
  launch.environment->insert(launch.environment->end(),
                             {"LD_RUN_PATH=$ORIGIN/../lib", "TMPDIR=" + store_.scratch("compiler").string()});
  return launch;
}

void BuildTree::start_afresh() const {
  fs::remove(own("ready"));
  for (const char* name : {"source", "index", "making"}) fs::remove_all(own(name));
  fs::create_directory(own("source"));
  store_.check_out(column_.tree, own("source"), own("index"));
  configure();
}

// "ready" lists the makefiles that the objects were made with. It is missing while the tree is in any other
// state.
void BuildTree::update_sources() const {
  std::set<Path> sources;
  std::string makefiles;
  for (const TreeFile& file : files_) {
    sources.insert(own("source") / file.path);
    if (is_folder_makefile(file.path)) makefiles += fmt::format("{} {}\n", file.id, file.path);
  }
  if (fs::exists(own("ready"))) {
    const std::string before = read_bytes(own("ready"));
    fs::remove(own("ready"));
    if (fs::exists(own("making")))
      outdate_files_written_since(fs::last_write_time(own("making")), own("source"), sources);
    store_.check_out(column_.tree, own("source"), own("index"));
    for (const std::string& line : split(makefiles, '\n')) {
      if (before.find(line + '\n') != std::string::npos) continue;
      outdate_products_in((own("source") / line.substr(line.find(' ') + 1)).parent_path(), sources);
    }
  } else {
    start_afresh();
  }
  fs::remove(own("making"));
  write_bytes(own("ready"), makefiles);
}

void BuildTree::configure() const {
  fmt::print(stderr, "{}: configuring PostgreSQL {}; its first build takes a few minutes\n",
             column_.build.name, column_.release);
  Launch launch = in_tree({"sh", "./configure", "--quiet", fmt::format("--prefix={}", kInstallPrefix)});
  launch.words.insert(launch.words.end(), kConfigureOptions.begin(), kConfigureOptions.end());
  std::ranges::copy(toolchain_.configure_options, std::back_inserter(launch.words));
  const ProcessResult result = run_to_end(launch);
  if (result.status == 0) return;
  const std::string message = fmt::format("{}: configure of PostgreSQL {} failed:{}", column_.build.name,
                                          column_.release, quote_output(result.output));
  if (column_.build.facts.patches.empty()) throw HostError(message);
  throw InputError(message);
}

bool BuildTree::make(const Path& destination) const {
  fs::remove_all(destination);
  fs::create_directories(own("tools"));
  write_bytes(own("tools") / kCompilerAlias,
              fmt::format("#!/bin/sh\nexec {} \"$@\"\n", shell_line({toolchain_.compiler})));
  fs::permissions(own("tools") / kCompilerAlias, fs::perms::owner_all);
  write_bytes(own("making"), "Files that are newer than this one may be incomplete.\n");
  BuildProgress progress(column_.build.name);
  int status = 0;
  for (const char* folder : {".", "contrib"}) {
    // Only the commands go to the log, so that the messages can be shown without them.
    Launch launch =
        in_tree({"sh", "-c", "umask 022 && exec \"$@\" 2>\"$0\"", own("messages"), "make", "-C", folder,
                 fmt::format("-j{}", usable_cpus()), "install", "DESTDIR=" + destination.string()});
    if (!toolchain_.compiler.empty()) launch.words.push_back(fmt::format("CC={}", kCompilerAlias));
    launch.log = own("commands");
    if ((status = progress.follow(launch)) != 0) break;
  }
  if (status < 128) fs::remove(own("making"));
  if (status == 0) progress.finish();
  return status == 0;
}

void BuildTree::explain_failure() const {
  const std::string messages = read_bytes(own("messages"));
  const std::string lines = quote_first_lines(from_first_error(messages));
  for (const char* sign :
       {"No space left on device", "Disk quota exceeded", "Killed signal", "memory exhausted"}) {
    if (messages.find(sign) != std::string::npos)
      throw HostError(
          fmt::format("the host ran out of disk or memory while it built {}:{}", column_.build.name, lines));
  }
  throw InputError(fmt::format("{} does not compile on PostgreSQL {} ({}):{}\nAll messages are in {}.",
                               column_.build.name, column_.release, column_.build.facts.revision, lines,
                               own("messages").string()));
}

void BuildTree::install(const Path& prefix) {
  const Path destination = prefix.parent_path() / "staged";
  const bool was_interrupted = fs::exists(own("making"));
  update_sources();
  bool made = make(destination);
  // An interruption may have damaged a file that `make` has no rule for. A compiler's error is not of that
  // kind.
  if (!made && was_interrupted && read_bytes(own("messages")).find(": error: ") == std::string::npos) {
    fs::remove(own("ready"));
    update_sources();
    made = make(destination);
  }
  if (!made) explain_failure();
  fs::rename(destination / kInstallPrefix.substr(1), prefix);
  fs::remove_all(destination);
}

}  // namespace contend::postgres
