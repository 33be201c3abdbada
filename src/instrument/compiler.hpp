// Compiles users' files into shared objects, which are cached by their content, their headers and the flags.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace contend::instrument {

// What a file of subjects is compiled for.
enum class Purpose { native, simulating, checking };

// Only x86-64 assembly is rewritten; see assembly.hpp.
#ifdef __x86_64__
inline constexpr bool kRewritesAssembly = true;
#else
inline constexpr bool kRewritesAssembly = false;
#endif

// A rewritten file exports a pointer to its count of instructions under this name.
inline constexpr const char* kCounterSymbol = "contend_instruction_counter";

// One that is compiled for checking exports pointers to its main function, if it has one, and to its marks.
inline constexpr const char* kMainSymbol = "contend_main";
inline constexpr const char* kMarksSymbol = "contend_first_mark";

class Coverage;

struct CompiledFile {
  std::string source;      // as the user named it
  std::string hash;        // SHA-256 of the file
  std::string build_hash;  // SHA-256 of the preprocessed sources, the libraries, the flags and the compiler
  std::string shared_object;
  bool instrumented = false;
  std::vector<std::string> warnings;  // about what the simulated and checking machines cannot see
  std::vector<std::string> remarks;   // on how the checker has understood it
  bool starts_threads = false;
  std::shared_ptr<Coverage> coverage;  // of all its images that have ended; null unless it has marks
};

struct SourceFile {
  std::string name;
  std::optional<std::string_view> text{};  // of a file that is built in; otherwise `name` is its path
};

// Whether the name ends as that of a C or C++ file does.
bool is_source_file(const std::string& argument);

// The folder that holds contend/subject.hpp and the engine's headers. Throws HostError if there is none.
std::filesystem::path include_folder();

// These throw InputError with the compiler's own message, or if an instrumented file does something
// that contend cannot track. They throw HostError if there is no compiler. `cxxflags` is split into
// words by the shell's rules, and may name more source files.
CompiledFile compile_image(const SourceFile& source, const std::string& cxxflags, Purpose purpose);

// The flags of GCC that make code call a hook for each of its accesses, for subjects and PostgreSQL alike.
std::vector<std::string> instrumenting_flags();

// Compiles a file that calls into contend itself, with these flags before the user's.
CompiledFile compile_plainly(const std::string& path, const std::string& cxxflags,
                             const std::vector<std::string>& flags);

}  // namespace contend::instrument
