#include "instrument/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "instrument/compilation.hpp"
#include "instrument/hooks.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::instrument {

namespace fs = std::filesystem;

namespace {

// Even code that is not instrumented must not end contend's process.
const Words kRedirectedExits{"-Wl,--wrap=exit,--wrap=_exit,--wrap=_Exit,--wrap=quick_exit"};

}  // namespace

// The headers lie beside the binary in a build, and in ../include once it is installed.
fs::path include_folder() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& candidate : {folder / "include", folder.parent_path() / "include"}) {
    if (fs::exists(candidate / "contend/subject.hpp")) return candidate;
  }
  throw HostError(fmt::format(
      "contend's headers are not in {}; install contend whole, with `cmake --install` or its package",
      (folder.parent_path() / "include/contend").string()));
}

bool is_source_file(const std::string& argument) {
  const fs::path extension = fs::path(to_lower(argument)).extension();
  return std::ranges::count(std::array{".c", ".cpp", ".cc", ".cxx", ".c++"}, extension.string()) > 0;
}

// __SANITIZE_THREAD__ is undefined because libraries change their code when they see it, and the instrumented
// code must be the same as the native code.
std::vector<std::string> instrumenting_flags() {
  return {"-fsanitize=thread",
          "--param=tsan-instrument-func-entry-exit=0",
          "--param=tsan-distinguish-volatile=1",
          "-Wno-tsan",
          "-U__SANITIZE_THREAD__",
          "-U_FORTIFY_SOURCE",
          "-fno-builtin-memcpy",
          "-fno-builtin-memmove",
          "-fno-builtin-memset",
          "-fno-builtin-memcmp"};
}

CompiledFile compile_image(const SourceFile& source, const std::string& cxxflags, Purpose purpose) {
  // Every copy of the file that is loaded must have variables of its own.
  Compilation::Flags flags{.before = {"-fvisibility=hidden", "-fno-gnu-unique", "-fstack-clash-protection"},
                           .link = {"-Wl,-Bsymbolic", "-Wl,-z,now"}};
  if (purpose == Purpose::native) {
    flags.before = flags.before + Words{"-g1", "-fno-plt", "-falign-loops=64"};
    flags.link = flags.link + kRedirectedExits + Words{"-Wl,--as-needed", "-latomic"};
    return Compilation(source, cxxflags, purpose, flags).finish();
  }

  flags.before =
      flags.before + Words{"-include", "contend/instrumented.h",
                           purpose == Purpose::checking ? "-DCONTEND_CHECKING" : "-DCONTEND_SIMULATING"};
  // Link-time optimization would put off making the code until nothing instruments it. Thread-local variables
  // must go through __tls_get_addr.
  flags.after = Words{"-fno-sanitize=all",
                      "-fno-lto",
                      "-g2",
                      "-gno-split-dwarf",
                      "-fno-optimize-sibling-calls",
                      "-ftls-model=global-dynamic",
                      kRewritesAssembly ? "-mtls-dialect=gnu" : "-mtls-dialect=trad"} +
                instrumenting_flags();
  // The compiler would expand these without reporting their accesses.
  for (const std::string name : {"strcpy", "strncpy", "stpcpy", "strcat", "strncat", "strcmp", "strncmp",
                                 "mempcpy", "bzero", "bcopy", "bcmp", "sprintf", "snprintf"})
    flags.after.push_back("-fno-builtin-" + name);
  // The C++ library is linked statically, so that its own calls to the C library are redirected too.
  flags.link = flags.link + Words{"-static-libstdc++", "-Wl,--exclude-libs,ALL"};
  for (const std::string& name :
       redirected_names() + (purpose == Purpose::checking ? silenced_names() : Words()))
    flags.link.push_back("-Wl,--wrap=" + name);
  return Compilation(source, cxxflags, purpose, flags).finish();
}

CompiledFile compile_plainly(const std::string& path, const std::string& cxxflags, const Words& flags) {
  return Compilation({path}, cxxflags, Purpose::native, {.before = flags, .link = kRedirectedExits}).finish();
}

}  // namespace contend::instrument
