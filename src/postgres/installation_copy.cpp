#include "postgres/installation_copy.hpp"

#include <fmt/format.h>

#include "support/files.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

// The folders that the server finds relative to its binary; the libraries come first.
std::vector<Path> parts_of_installation(const Path& bin, const Workspace& workspace) {
  const auto ask = [&](const char* option, const char* usual) {
    return fs::weakly_canonical(ask_pg_config(bin, option, workspace).value_or(bin.parent_path() / usual));
  };
  return {ask("--libdir", "lib"), ask("--pkglibdir", "lib"), ask("--sharedir", "share")};
}

void relocate_program(const Path& copy, const Path& prefix, const Path& root) {
  std::string program = read_bytes(copy);
  move_padded_prefix(program, prefix, root);
  write_bytes(copy, program);
}

// An installation in the cache never changes, and anyone may read its files, so hard links to them will do.
void link_installation(Build& build, const Workspace& workspace) {
  const Path prefix = workspace.own("build-" + build.key);
  build.runnable_bin = prefix / "bin";
  if (!fs::create_directory(prefix)) return;
  fs::permissions(prefix, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
  for (const char* part : {"bin", "lib", "share"}) {
    const Path original = build.bin.parent_path() / part;
    if (run_to_end(workspace.as_self({"cp", "-alT", original, prefix / part})).status == 0) continue;
    run_or_throw(workspace.as_self({"cp", "-aT", original, prefix / part}),
                 fmt::format("copying {} for user {}", build.name, workspace.account()->name));
  }
}

}  // namespace

void move_padded_prefix(std::string& program, const std::string& prefix, const std::string& root) {
  const std::string padding(root.size() + 1, '\0');
  const std::string wanted = '\0' + prefix + '/';
  for (std::size_t at = program.find(wanted); at != std::string::npos; at = program.find(wanted, at + 1)) {
    const std::size_t end = program.find('\0', at + 1);
    if (end == std::string::npos || program.compare(end, padding.size(), padding) != 0) continue;
    const std::string moved = root + program.substr(at + 1, end - at - 1);
    program.replace(at + 1, moved.size(), moved);
  }
}

void make_runnable(Build& build, const Workspace& workspace) {
  if (!workspace.account()) return;
  if (build.is_from_source()) return link_installation(build, workspace);
  if (run_to_end(build.launch(workspace, "initdb", {"--version"})).status == 0) return;
  const Path root = workspace.own("installations");
  const auto copy_of = [&](const Path& original) { return root / original.relative_path(); };
  const std::vector<Path> programs{build.bin / "postgres", build.bin / "initdb"};
  std::vector<Path> parts = parts_of_installation(build.bin, workspace);
  build.runnable_bin = copy_of(build.bin);
  build.libraries = copy_of(parts.front());
  parts.insert(parts.end(), programs.begin(), programs.end());
  const std::string purpose = fmt::format("copying {} for user {}", build.name, workspace.account()->name);
  for (const Path& part : parts) {
    if (!fs::exists(part) || fs::exists(copy_of(part))) continue;
    fs::create_directories(copy_of(part).parent_path());
    run_or_throw(workspace.as_self({"cp", "-R", "-T", part, copy_of(part)}), purpose);
  }
  run_or_throw(workspace.as_self({"chmod", "-R", "u+w,a+rX", root}), purpose);

  // PostgreSQL can be moved as long as its layout is kept, unless conda installed it. Conda writes the prefix
  // into the programs, padded with zeros, so the copies are patched in the same way.
  const Path prefix = build.bin.parent_path();
  if (!fs::exists(prefix / "conda-meta")) return;
  for (const Path& program : programs) relocate_program(copy_of(program), prefix, root);
}

}  // namespace contend::postgres
