#include "instrument/blind_spots.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <set>

#include "instrument/hooks.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::instrument {
namespace {

using Prefixes = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Prefixes prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// Whether this x86-64 or AArch64 instruction is an atomic operation, a fence or a system call.
bool synchronizes(std::string_view instruction) {
  if (instruction.starts_with("xchg")) return instruction.find('(') != std::string_view::npos;
  return starts_with_any(instruction,
                         {"lock", "cmpxchg", "xadd", "mfence", "xbegin", "syscall", "ldxr", "ldaxr", "stxr",
                          "stlxr", "ldar", "stlr", "cas", "swp", "ldadd", "dmb", "svc"});
}

// What instrument_assembly would miss or break in this x86-64 statement, or null.
const char* obstacle_to_rewriting(std::string_view statement, bool is_inline) {
  if (statement.starts_with(".intel_syntax")) return "selects Intel's syntax, and contend reads only AT&T's";
  if (is_inline && statement.starts_with(".byte")) return "gives an instruction as bytes";
  if (starts_with_any(statement, {"syscall", "sysenter", "int $0x80"})) return "calls the kernel directly";
  if (starts_with_any(statement, {"xbegin", "monitor", "mwait", "umonitor", "umwait", "tpause"}))
    return "waits or synchronizes in a way that the simulator has no model of";
  if (synchronizes(statement) && statement.find('\\') != std::string_view::npos)
    return "takes its operand from a macro of the assembler";
  return nullptr;
}

// The string instructions of x86-64 do not name the memory that they touch.
bool is_string_instruction(std::string_view statement) {
  const std::string_view last = statement.substr(statement.find_last_of(" \t") + 1);
  return last.size() == 5 && starts_with_any(last, {"movs", "stos", "lods", "cmps", "scas"});
}

// These touch no data that the subject shares, or do so through functions that are redirected.
bool is_harmless(std::string_view name) {
  static const std::set<std::string_view> functions{"printf", "fprintf", "snprintf", "puts",
                                                    "fputs",  "fwrite",  "putchar",  "stderr",
                                                    "stdout", "sqrt",    "ceil",     "floor"};
  return functions.contains(name) || starts_with_any(name, {"__tsan_",
                                                            "contend_",
                                                            "__cxa_",
                                                            "_Unwind_",
                                                            "__gxx_personality",
                                                            "__stack_chk_",
                                                            "_GLOBAL_OFFSET_TABLE_",
                                                            "__dso_handle",
                                                            "__errno_location",
                                                            "__dynamic_cast",
                                                            "__popcount",
                                                            "__udiv",
                                                            "__umod",
                                                            "__div",
                                                            "__mod",
                                                            "__once_proxy",
                                                            "operator new",
                                                            "operator delete",
                                                            "vtable for",
                                                            "typeinfo for",
                                                            "std::__throw_",
                                                            "std::__once_call",
                                                            "std::terminate",
                                                            "std::nothrow",
                                                            "std::ios_base::Init",
                                                            "std::chrono::",
                                                            "std::condition_variable::",
                                                            "std::__atomic_futex_unsigned_base::",
                                                            "std::thread::",
                                                            "pthread_attr_",
                                                            "std::_Hash_bytes",
                                                            "std::_Sp_make_shared_tag",
                                                            "std::exception::",
                                                            "std::runtime_error::",
                                                            "std::logic_error::",
                                                            "std::bad_",
                                                            "pthread_mutexattr_",
                                                            "pthread_condattr_",
                                                            "pthread_rwlockattr_",
                                                            "pthread_mutex_init",
                                                            "pthread_mutex_destroy",
                                                            "pthread_cond_init",
                                                            "pthread_rwlock_init",
                                                            "pthread_rwlock_destroy",
                                                            "pthread_spin_destroy",
                                                            "pthread_equal"});
}

[[noreturn]] void refuse(const std::string& source, const std::string& what, const char* remedy) {
  throw InputError(fmt::format("{} cannot be simulated or checked, because {}. {}, or run it natively.",
                               source, what, remedy));
}

void require_rewritable(const std::string& source, const std::string& line, const std::string& place) {
  for (const std::string& statement : split(line, ';')) {
    const std::string code = to_lower(trim(std::string_view(statement).substr(statement.find(':') + 1)));
    if (const char* obstacle = obstacle_to_rewriting(code, !place.empty()))
      refuse(source, fmt::format("`{}`{} {}", abbreviate(line), place, obstacle), "Write that part in C++");
  }
}

void scan_assembly(const std::string& source, std::string_view assembly, bool is_rewritten,
                   std::set<std::string>& warnings) {
  std::string place;  // of the inline assembly that is being read; GCC writes it as: # 23 "lock.hpp" 1
  for (const std::string& line : split(assembly, '\n')) {
    if (line == "#NO_APP") place.clear();
    if (line.starts_with("# ") && line.ends_with("\" 1")) {
      const std::size_t quote = line.find('"');
      place = fmt::format(" at {}:{}", line.substr(quote + 1, line.size() - quote - 4),
                          line.substr(2, quote - 3));
    }
    if (is_rewritten && line.find('"') == std::string::npos)
      require_rewritable(source, line.substr(0, line.find('#')), place);
    if (line.empty() || line[0] == '.' || line[0] == '#' || line.back() == ':') continue;
    for (const std::string& instruction : split(line, ';')) {
      if (!is_rewritten && synchronizes(instruction)) {
        refuse(source,
               fmt::format("the instruction `{}`{} synchronizes where the compiler cannot report it",
                           abbreviate(line), place),
               "Use std::atomic or the __atomic builtins there");
      }
      if (starts_with_any(instruction, {"rdtsc", "rdrand", "rdpid"}))
        warnings.insert(fmt::format("The instruction `{}`{} asks the host, so runs may not repeat exactly.",
                                    instruction, place));
      const bool is_unseen = is_rewritten ? is_string_instruction(instruction)
                                          : instruction.find_first_of("([") != std::string::npos;
      if (!place.empty() && is_unseen)
        warnings.insert(
            fmt::format("The inline assembly{} touches memory, and that access is not seen.", place));
    }
  }
}

}  // namespace

std::vector<std::string> find_blind_spots(const std::string& source, std::string_view assembly,
                                          std::string_view symbols, bool is_rewritten) {
  std::set<std::string> warnings;
  scan_assembly(source, assembly, is_rewritten, warnings);
  std::set<std::string> unseen;
  for (const std::string& line : split(symbols, '\n')) {
    const std::string symbol = line.substr(line.rfind(' ') + 1);
    const std::string name = boost::core::demangle(symbol.c_str());
    if (symbol.empty() || std::ranges::count(redirected_names(), symbol) > 0 || is_harmless(name)) continue;
    if (name == "fork" || name == "vfork") refuse(source, "it starts processes", "Use threads instead");
    if (starts_with_any(name, {"pthread_", "sem_", "mtx_", "cnd_", "__atomic_", "__sync_", "omp_", "GOMP_"}))
      refuse(source, fmt::format("it calls {}, which synchronizes inside a library", name),
             "Use the mutexes, condition variables and lock-free atomics of C++ instead");
    unseen.insert(name.substr(0, name.find('(')));
  }
  if (!unseen.empty()) {
    warnings.insert(fmt::format(
        "{} calls code that was not compiled with it, whose accesses and atomic operations are "
        "not seen{}: {}. If you have its source, include it in the file.",
        source, is_rewritten ? ", and which takes no simulated time" : "", fmt::join(unseen, ", ")));
  }
  return {warnings.begin(), warnings.end()};
}

}  // namespace contend::instrument
