#include "instrument/blind_spots.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <map>

#include "instrument/hooks.hpp"
#include "instrument/x86_instruction.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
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
    return "waits or synchronizes in a way that contend has no model of";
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
  static const std::vector<std::string> functions = split(
      "printf fprintf vprintf vfprintf puts fputs fwrite putchar putc fputc fflush perror stderr "
      "stdout "
      "sqrt ceil floor atoi atol strtol strtoul strtod strerror getenv getpagesize atexit mtx_init "
      "mtx_destroy "
      "cnd_init thrd_equal",
      ' ');
  static const std::vector<std::string> starts = split(
      "__tsan_,contend_,__cxa_,_Unwind_,__gxx_personality,__gcc_personality,__stack_chk_,_GLOBAL_OFFSET_"
      "TABLE_,"
      "__dso_handle,__dynamic_cast,__popcount,__udiv,__umod,__div,__mod,__once_proxy,operator new,"
      "operator delete,vtable for,typeinfo "
      "for,std::__throw_,std::__once_call,std::terminate,std::uncaught_,std::nothrow,"
      "std::ios_base,std::chrono::,std::condition_variable::,std::__atomic_futex_unsigned_base::,"
      "std::__future_base::,std::future_,std::__exception_ptr::,std::current_exception,std::rethrow_"
      "exception,"
      "std::thread::,std::_Hash_bytes,std::_Sp_make_shared_tag,std::exception::,std::runtime_error::,"
      "std::logic_error::,std::system_error::,std::_V2::,std::bad_,std::allocator<,std::cout,std::cerr,std::"
      "ostream,"
      "std::basic_ostream<,std::ctype<,pthread_attr_,pthread_mutexattr_,pthread_condattr_,pthread_rwlockattr_"
      ","
      "pthread_barrierattr_,pthread_mutex_init,pthread_mutex_destroy,pthread_cond_init,pthread_rwlock_init,"
      "pthread_rwlock_destroy,pthread_spin_destroy,pthread_equal",
      ',');
  return std::ranges::count(functions, name) > 0 ||
         std::ranges::any_of(starts, [&](const std::string& start) { return name.starts_with(start); });
}

bool is_synchronizing_function(std::string_view name) {
  return !is_harmless(name) &&
         starts_with_any(name, {"pthread_", "sem_", "mtx_", "cnd_", "__atomic_", "__sync_", "omp_", "GOMP_"});
}

// What one function does, as objdump shows it.
struct Disassembly {
  bool synchronizes = false;
  bool touches_memory = false;  // other than its stack and constants
  std::set<std::string> callees;

  void take(std::string_view line) {
    const std::string_view code = trim(line.substr(line.find(':') + 1));
    if (code.starts_with("R_") || code.ends_with('>')) {
      const std::string_view symbol = code.substr(code.find_last_of("<\t ") + 1);
      callees.emplace(symbol.substr(0, symbol.find_first_of("@+->")));
    }
    synchronizes |= instrument::synchronizes(code);
    const X86Instruction instruction(code.substr(0, code.find('#')));
    const std::string_view memory = instruction.memory_operand();
    const bool is_stack =
        memory.find("%rsp") != memory.npos || (memory.starts_with('-') && memory.ends_with("(%rbp)"));
    const bool is_constant = memory.ends_with("(%rip)") && instruction.step(false) == AssemblyStep::load;
    touches_memory |= !memory.empty() && !is_stack && !is_constant && code.find("nop") == code.npos;
  }
};

std::string last_word(const std::string& line) { return line.substr(line.rfind(' ') + 1); }

}  // namespace

bool is_standard_library(const std::string& name) {
  return std::ranges::count(std::array{"c", "m", "pthread", "rt", "dl", "atomic", "stdc++", "gcc", "gcc_s"},
                            name) > 0;
}

BlindSpots::BlindSpots(std::string source, Purpose purpose, std::filesystem::path scratch)
    : source_(std::move(source)), purpose_(purpose), scratch_(std::move(scratch)) {}

void BlindSpots::refuse(const std::string& what, const std::string& remedy) const {
  throw InputError(fmt::format("{} cannot be {}, because {}. {}, or run it natively.", source_,
                               purpose_ == Purpose::checking ? "checked" : "simulated", what, remedy));
}

std::vector<std::string> BlindSpots::lines_from(const Words& command) const {
  const std::filesystem::path log = scratch_ / "listing";
  std::filesystem::remove(log);
  // A library may be a script for the linker, which is no object and lists nothing.
  if (run_to_end({.words = command, .log = log}).status == 127)
    throw HostError(fmt::format("cannot run {}; install the package binutils", command.front()));
  return split(read_bytes(log), '\n');
}

void BlindSpots::require_rewritable(const std::string& line, const std::string& place) const {
  for (const std::string& statement : split(line, ';')) {
    const std::string code = to_lower(trim(std::string_view(statement).substr(statement.find(':') + 1)));
    if (const char* obstacle = obstacle_to_rewriting(code, !place.empty()))
      refuse(fmt::format("`{}`{} {}", abbreviate(line), place, obstacle), "Write that part in C++");
  }
}

void BlindSpots::scan_assembly(std::string_view assembly) {
  std::string place;  // of the inline assembly that is being read; GCC writes it as: # 23 "lock.hpp" 1
  for (const std::string& line : split(assembly, '\n')) {
    if (line == "#NO_APP") place.clear();
    if (line.starts_with("# ") && line.ends_with("\" 1")) {
      const std::size_t quote = line.find('"');
      place = fmt::format(" at {}:{}", line.substr(quote + 1, line.size() - quote - 4),
                          line.substr(2, quote - 3));
    }
    if (kRewritesAssembly && line.find('"') == std::string::npos)
      require_rewritable(line.substr(0, line.find('#')), place);
    if (line.empty() || line[0] == '.' || line[0] == '#' || line.back() == ':') continue;
    for (const std::string& instruction : split(line, ';')) {
      if (!kRewritesAssembly && synchronizes(instruction)) {
        refuse(fmt::format("the instruction `{}`{} synchronizes where the compiler cannot report it",
                           abbreviate(line), place),
               "Use std::atomic or the __atomic builtins there");
      }
      if (starts_with_any(instruction, {"rdtsc", "rdrand", "rdpid"}))
        warnings_.insert(fmt::format("The instruction `{}`{} asks the host, so runs may not repeat exactly.",
                                     instruction, place));
      const bool is_unseen = kRewritesAssembly ? is_string_instruction(instruction)
                                               : instruction.find_first_of("([") != std::string::npos;
      if (!place.empty() && is_unseen)
        warnings_.insert(
            fmt::format("The inline assembly{} touches memory, and that access is not seen.", place));
    }
  }
}

// An object or a static library is most often the very code under test, so the checker wants all its
// accesses.
void BlindSpots::require_no_sharing(const std::string& object, const std::set<std::string>& called) const {
  std::map<std::string, Disassembly> functions;
  Disassembly* function = nullptr;
  for (const std::string& line : lines_from({"objdump", "-dr", "--no-show-raw-insn", "--", object})) {
    if (const std::size_t name = line.find('<') + 1; line.ends_with(">:")) {
      function = &functions[line.substr(name, line.find_first_of("@>", name) - name)];
    } else if (function != nullptr && line.find(':') != std::string::npos) {
      function->take(line);
    }
  }
  const bool needs_all = purpose_ == Purpose::checking && object.find(".so") == std::string::npos;
  for (const std::string& entry : called) {
    std::set<std::string> seen;
    for (std::vector<std::string> left{entry}; !left.empty();) {
      const auto found = functions.find(left.back());
      const bool locks =
          is_synchronizing_function(left.back()) || (found != functions.end() && found->second.synchronizes);
      left.pop_back();
      if (locks || (needs_all && found != functions.end() && found->second.touches_memory))
        refuse(fmt::format("it calls {} in {}, which {} and was not compiled with it",
                           boost::core::demangle(entry.c_str()),
                           std::filesystem::path(object).filename().string(),
                           locks ? "synchronizes" : "touches memory"),
               "Name its source files in --cxxflags instead");
      if (found != functions.end() && seen.insert(found->first).second)
        left.insert(left.end(), found->second.callees.begin(), found->second.callees.end());
    }
  }
}

void BlindSpots::scan_calls(const Words& ours, const Words& theirs) {
  std::set<std::string> called;
  for (const std::string& line : lines_from(Words{"nm", "-A", "-u"} + ours)) called.insert(last_word(line));
  for (const std::string& line : lines_from(Words{"nm", "-A", "-g", "--defined-only"} + ours))
    called.erase(last_word(line));
  std::erase_if(called, [](const std::string& symbol) {
    return symbol.empty() || std::ranges::count(redirected_names(), symbol) > 0 ||
           is_harmless(boost::core::demangle(symbol.c_str()));
  });
  std::set<std::string> unseen;
  for (const std::string& symbol : called) {
    const std::string name = boost::core::demangle(symbol.c_str());
    if (name == "fork" || name == "vfork") refuse("it starts processes", "Use threads instead");
    if (is_synchronizing_function(name))
      refuse(fmt::format("it calls {}, which synchronizes inside a library", name),
             "Use the mutexes, condition variables and lock-free atomics of C++ instead");
    unseen.insert(name.substr(0, name.find('(')));
  }
  if (unseen.empty()) return;
  for (const std::string& object : theirs) require_no_sharing(object, called);
  warnings_.insert(fmt::format(
      "{} calls code that was not compiled with it, whose accesses and atomic operations are "
      "not seen{}: {}. If you have its source, name it in --cxxflags.",
      source_,
      purpose_ == Purpose::simulating && kRewritesAssembly ? ", and which takes no simulated time" : "",
      fmt::join(unseen, ", ")));
}

}  // namespace contend::instrument
