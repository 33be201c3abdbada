#include "instrument/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "instrument/assembly.hpp"
#include "instrument/blind_spots.hpp"
#include "instrument/hooks.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {

std::span<const EmbeddedFile> rewriter_source_files();

namespace instrument {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::string from_environment(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

Words split_words(const std::string& what, const std::string& text) {
  wordexp_t words{};
  if (wordexp(text.c_str(), &words, WRDE_NOCMD) != 0)
    throw InputError(
        fmt::format("{}: cannot split '{}' into words; close its quotes, and quote any of |&;<>(){{}}`", what,
                    abbreviate(text)));
  Words split(words.we_wordv, words.we_wordv + words.we_wordc);
  wordfree(&words);
  return split;
}

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

// The compilation of one file, in a scratch folder inside the cache.
class Compilation {
 public:
  Compilation(const std::string& argument, const std::string& cxxflags)
      : compiler_(split_words("CXX", from_environment("CXX", "g++"))),
        user_flags_(split_words("--cxxflags", cxxflags)),
        cache_(fs::path(from_environment("XDG_CACHE_HOME", from_environment("HOME", ".") + "/.cache")) /
               "contend"),
        scratch_(cache_ / fmt::format("compiling-{}", getpid())),
        file_{.source = argument},
        path_(argument.starts_with('-') ? "./" + argument : argument) {
    std::error_code error;
    if (fs::create_directories(scratch_, error); error)
      throw HostError(
          fmt::format("cannot make the cache {}: {}; set XDG_CACHE_HOME to a folder that you can write to",
                      cache_.string(), error.message()));
  }
  ~Compilation() {
    std::error_code unused;
    fs::remove_all(scratch_, unused);
  }

  // The file's name is part of the debug information, so a built-in one always has the same.
  void take_text(std::string_view text) {
    path_ = cache_ / (file_.source + ".cpp");
    std::ofstream(scratch_ / "source") << text;
    fs::rename(scratch_ / "source", path_);
  }

  CompiledFile finish(Words flags, const Words& link_flags, Purpose purpose) {
    file_.instrumented = purpose != Purpose::native;
    rewrites_ = purpose == Purpose::simulating && kRewritesAssembly;
    if (access(path_.c_str(), R_OK) != 0) read_user_text(path_);  // throws, with the cause
    flags =
        Words{"-std=c++20", "-O2", "-fPIC", "-pthread", "-isystem", include_folder()} + flags + user_flags_;
    // Link-time optimization would put off making the code until nothing instruments it.
    if (file_.instrumented) flags.emplace_back("-fno-lto");
    const std::string preprocessed = scratch_ / "preprocessed";
    compile(flags + Words{"-E", path_, "-o", preprocessed});
    std::ofstream(preprocessed, std::ios::app) << compile({"--version"}) << shell_line(flags + link_flags);
    for (const EmbeddedFile& source : rewrites_ ? rewriter_source_files() : std::span<const EmbeddedFile>())
      std::ofstream(preprocessed, std::ios::app) << source.text;
    file_.hash = sha256_of(path_);
    file_.build_hash = sha256_of(preprocessed);
    file_.shared_object = cache_ / (file_.build_hash + ".so");
    const std::string warnings = cache_ / (file_.build_hash + ".warnings");
    if (!fs::exists(file_.shared_object)) build(flags, link_flags, warnings);
    file_.warnings = split(contents_of(warnings), '\n');
    std::erase(file_.warnings, "");
    return file_;
  }

 private:
  void build(const Words& flags, const Words& link_flags, const std::string& warnings) {
    fmt::print(stderr, "Compiling {}.\n", file_.source);
    const std::string assembly = scratch_ / "code.s";
    const std::string object = scratch_ / "code.o";
    const std::string linked = scratch_ / "code.so";
    fmt::print(stderr, "{}", compile(flags + Words{"-S", path_, "-o", assembly}));
    if (file_.instrumented && contents_of(assembly).find("\nmain:") != std::string::npos)
      std::ofstream(assembly, std::ios::app) << fmt::format(
          "\t.section .data.rel.ro, \"aw\"\n\t.balign 8\n\t.globl {0}\n{0}:\n\t.quad main\n", kMainSymbol);
    compile({"-c", assembly, "-o", object});
    if (file_.instrumented) {
      // Another command may be compiling the same file, so this is written in our own folder first.
      const std::string draft = scratch_ / "warnings";
      const Words spots =
          find_blind_spots(file_.source, contents_of(assembly), tool({"nm", "-u", object}), rewrites_);
      write_atomically(draft, fmt::format("{}", fmt::join(spots, "\n")));
      fs::rename(draft, warnings);
    }
    if (rewrites_) {
      write_atomically(assembly,
                       instrument_assembly(contents_of(assembly), Sharing::everything) +
                           fmt::format("\t.section .data.rel.ro, \"aw\"\n\t.balign 8\n\t.globl {0}\n"
                                       "{0}:\n\t.quad contend_instructions\n",
                                       kCounterSymbol));
      compile({"-c", assembly, "-o", object});
    }
    // A sanitizer among the user's flags must not bring its library.
    compile(Words{"-shared", "-pthread", object, "-o", linked} + user_flags_ + Words{"-fno-sanitize=all"} +
            link_flags);
    fs::rename(linked, file_.shared_object);
  }

  std::string compile(const Words& arguments) const {
    const ProcessResult result = run_to_end({.words = compiler_ + arguments});
    if (result.status == 127)
      throw HostError(
          fmt::format("cannot run the C++ compiler '{}'; install the package g++ (gcc-c++ on Fedora), or "
                      "name another GCC in CXX",
                      shell_line(compiler_)));
    if (result.status != 0)
      throw InputError(fmt::format("{} does not compile:\n{}", file_.source, trim(result.output)));
    return result.output;
  }

  static std::string tool(const Words& words) {
    const ProcessResult result = run_to_end({.words = words});
    if (result.status != 0)
      throw HostError(fmt::format("{} failed:\n{}", words.front(), quote_output(result.output)));
    return result.output;
  }

  // sha256sum starts its line with a backslash if the file's name has one.
  static std::string sha256_of(const std::string& file) {
    const std::string line = tool({"sha256sum", file});
    return line.substr(line.starts_with('\\') ? 1 : 0, 64);
  }

  Words compiler_;
  Words user_flags_;
  fs::path cache_;
  fs::path scratch_;
  CompiledFile file_;
  std::string path_;
  bool rewrites_ = false;
};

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
  return std::ranges::count(std::array{".cpp", ".cc", ".cxx", ".c++"}, extension.string()) > 0;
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
  Compilation compilation(source.name, cxxflags);
  if (source.text) compilation.take_text(*source.text);
  // Every copy of the file that is loaded must have variables of its own.
  Words flags{"-fvisibility=hidden", "-fno-gnu-unique", "-fstack-clash-protection"};
  Words link_flags{"-Wl,-Bsymbolic", "-Wl,-z,now"};
  if (purpose == Purpose::native)
    return compilation.finish(flags + Words{"-g1", "-fno-plt", "-falign-loops=64"},
                              link_flags + Words{"-Wl,--as-needed", "-latomic"}, purpose);

  flags = flags + instrumenting_flags() +
          Words{"-g",
                "-fno-optimize-sibling-calls",
                "-D__builtin_ia32_pause=contend_pause",
                "-D__builtin_memset=contend_memset",
                "-D__builtin_memcpy=contend_memcpy",
                "-D__builtin_memmove=contend_memmove",
                "-include",
                "contend/subject.hpp"};
  if (purpose == Purpose::simulating) flags.emplace_back("-DCONTEND_MARKS_OPERATIONS");
#ifdef __aarch64__
  flags.emplace_back("-mtls-dialect=trad");  // so that thread_local variables go through __tls_get_addr
#endif
  // The C++ library is linked statically, so that its own calls to the C library are redirected too.
  link_flags = link_flags + Words{"-static-libstdc++", "-Wl,--exclude-libs,ALL"};
  for (const std::string& name : redirected_names()) link_flags.push_back("-Wl,--wrap=" + name);
  return compilation.finish(flags, link_flags, purpose);
}

CompiledFile compile_plainly(const std::string& path, const std::string& cxxflags, const Words& flags) {
  return Compilation(path, cxxflags).finish(flags, {}, Purpose::native);
}

}  // namespace instrument
}  // namespace contend
