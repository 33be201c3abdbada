#include "postgres/simulated/toolchain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "instrument/assembly.hpp"
#include "instrument/compiler.hpp"
#include "postgres/simulated/guest_files.hpp"
#include "postgres/sources/tools.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

// Takes the toolchain's folder, the flags for compiling and those for linking. Programs whose time is never
// simulated are compiled as quickly as can be, and a debugger's view of local variables is left out.
constexpr std::string_view kCompilerWrapper = R"(#!/bin/sh
case " $* " in
  *" -c "*) ;;
  *) exec gcc "$@" {0}hooks.o {2} ;;
esac
case $PWD in
  */source/src/bin/pgbench) ;;
  */source/src/bin/* | */source/src/interfaces/ecpg/* | */source/src/test/*) exec gcc "$@" -O0 -g0 ;;
esac
exec gcc -B {0} {1} "$@" -fno-var-tracking
)";

// For the checker, whose guests follow frame pointers, and whose clients need no instrumentation. The
// optimizer must leave each access and each branch where the source has it. The allocators touch only private
// memory, and the walk through all of it after every statement, which would take a fifth of the time, is left
// out.
constexpr std::string_view kCheckingWrapper = R"(#!/bin/sh
case " $* " in
  *" -c "*) ;;
  *) exec gcc "$@" {0}hooks.o {2} -Wl,--wrap=MemoryContextCheck,--defsym=__wrap_MemoryContextCheck=__tsan_init ;;
esac
case "$PWD $* " in
  */source/src/bin/pgbench\ * | */source/src/interfaces/libpq\ *) exec gcc "$@" -O1 -g0 ;;
  */source/src/bin/* | */source/src/interfaces/* | */source/src/test/*) exec gcc "$@" -O0 -g0 ;;
  */utils/mmgr*\ aset.c\ *) exec gcc "$@" -fno-omit-frame-pointer ;;
esac
exec gcc -B {0} {1} "$@" -O1 -fno-omit-frame-pointer -fno-var-tracking -fno-if-conversion -fno-if-conversion2 \
  -fno-ssa-phiopt -fno-tree-sink -fno-tree-loop-im -fno-move-loop-invariants -fno-tree-dominator-opts -w
)";

// The functions of the C library that the hooks stand in for, as flags for the linker.
std::vector<std::string> wrapping_flags(std::string_view object) {
  constexpr std::string_view kPrefix = "__wrap_";
  std::vector<std::string> flags;
  for (std::size_t at = 0; (at = object.find(kPrefix, at)) != std::string_view::npos;)
    flags.push_back(fmt::format("-Wl,--wrap={}", &object[at += kPrefix.size()]));
  return flags;
}

// The dynamic linker splits LD_PRELOAD at blanks and colons, which the path of a workspace may have. So a
// file is named alone, and the workspace is in LD_LIBRARY_PATH.
std::string preloadable(const Path& file, std::string_view bytes) {
  write_bytes(file, bytes);
  fs::permissions(file, fs::perms::owner_all | fs::perms::group_read | fs::perms::others_read);
  return file.filename();
}

Toolchain toolchain_of(const Workspace& workspace, std::string_view wrapper, std::string_view hooks) {
  const Path folder = workspace.own("toolchain");
  fs::create_directory(folder);
  fs::create_symlink(fs::read_symlink("/proc/self/exe"), folder / "as");
  write_bytes(folder / "hooks.o", hooks);
  const std::string flags = shell_line(instrument::instrumenting_flags());
  write_bytes(folder / "cc", fmt::format(fmt::runtime(wrapper), shell_line({folder / ""}), flags,
                                         shell_line(wrapping_flags(hooks))));
  fs::permissions(folder / "cc", fs::perms::owner_all);
  return {key_of({std::string(hooks), std::string(assembly_rewriter_hash()), std::string(wrapper), flags}),
          folder / "cc"};
}

}  // namespace

Toolchain instrumenting_toolchain(const Workspace& workspace) {
  if (guest_library().empty())
    throw HostError("real PostgreSQL can be simulated only on an x86-64 host; leave out --machine");
  return toolchain_of(workspace, kCompilerWrapper, guest_hooks());
}

Toolchain checking_toolchain(const Workspace& workspace) {
  if (guest_library().empty()) throw HostError("real PostgreSQL can be checked only on an x86-64 host");
  Toolchain toolchain = toolchain_of(workspace, kCheckingWrapper, checked_hooks());
  toolchain.configure_options = {"--enable-cassert"};
  return toolchain;
}

void act_as_assembler_if_called_so(std::span<char*> arguments) {
  if (arguments.size() < 2 || Path(arguments.front()).filename() != "as") return;
  // The assembler is also given the source's own assembly files, which must not change.
  const Path input = arguments.back();
  std::error_code unreadable;
  if (fs::equivalent(input.parent_path(), fs::temp_directory_path(), unreadable))
    write_bytes(input,
                instrument::instrument_assembly(read_bytes(input), instrument::Sharing::only_mappings));
  arguments.front() = const_cast<char*>("as");
  execvp("as", arguments.data());
  throw HostError(
      fmt::format("cannot run the assembler: {}; install the package binutils", std::strerror(errno)));
}

std::string preload_for_clients(const Workspace& workspace) {
  return preloadable(workspace.own("guest.so"), guest_library());
}

std::string preload_for_server(const Build& build, const Workspace& workspace, Cache& cache,
                               bool is_checked) {
  const std::string source =
      fmt::format("{}{}", server_state_source(), is_checked ? server_checks_source() : "");
  const Path entry = cache.get("state", key_of({build.key, source}), [&](const Path& folder) {
    write_bytes(folder / "server_state.c", source);
    const ProcessResult result =
        run_to_end(workspace.as_self({"gcc", "-O2", "-fPIC", "-shared", "-D_GNU_SOURCE", "-I", build.headers,
                                      folder / "server_state.c", "-o", folder / "server_state.so"}));
    if (result.status != 0) {
      throw InputError(
          fmt::format("{} cannot be simulated, because contend does not find its wait events and "
                      "counts where PostgreSQL 13 and later keep them:{}",
                      build.name, quote_first_lines(result.output)));
    }
  });
  return preload_for_clients(workspace) + ' ' +
         preloadable(workspace.own(fmt::format("state-{}.so", build.key)),
                     read_bytes(entry / "server_state.so"));
}

}  // namespace contend::postgres
